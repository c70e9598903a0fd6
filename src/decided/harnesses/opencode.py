"""OpenCode. Our plugin for it sends the hook events in Claude Code's form."""

from decided.harnesses.harness import (
    SHARED_INSTRUCTIONS,
    SHARED_SKILLS,
    Harness,
    Hooks,
    McpSettings,
    UsersText,
)


def _fallback_instructions(users_text: UsersText) -> str | None:
    """It reads `CLAUDE.md` only while there is no `AGENTS.md`."""
    return "CLAUDE.md" if users_text(SHARED_INSTRUCTIONS) is None and users_text("CLAUDE.md") else None


OPENCODE = Harness(
    name="opencode",
    skills_folder=SHARED_SKILLS,
    instructions_file=SHARED_INSTRUCTIONS,
    instructions_instead=_fallback_instructions,
    signs=(".opencode", "opencode.json", "opencode.jsonc"),
    hooks=Hooks(
        ".opencode/plugins/decided.js",
        ("edit", "write", "apply_patch"),
        question_tools=("question",),
        shell_tools=("bash",),
        plugin="opencode.js",
    ),
    mcp=(McpSettings("opencode.json", "json", "mcp", {"type": "local", "command": ["decided", "mcp"]}),),
)
