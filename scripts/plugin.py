"""The skills and the Claude Code plugin, made of the same texts and hooks that `init` writes."""

import json

from decided import __version__
from decided.agents import templates
from decided.agents.wiring import hook_entries
from decided.harnesses.claude import CLAUDE

ABOUT = "Keeps each question and answer in git, and brings earlier decisions back when they matter."
HAS_PROGRAM = "command -v decided >/dev/null"
# If `init` has set the project up, its own hooks answer.
RUN = """grep -qs 'decided hook' "$CLAUDE_PROJECT_DIR"/.claude/settings*.json || decided hook"""
HOW_TO_INSTALL = (
    "The decided plugin does nothing until its program is on PATH. "
    "Install that with `pipx install git+URL`, from the repository that the plugin came from."
)


def hooks() -> dict[str, list[object]]:
    assert CLAUDE.hooks
    found: dict[str, list[object]] = {}
    for event, entry in hook_entries(CLAUDE.hooks, capture=False, watch_shell=True):
        notice = json.dumps({"systemMessage": HOW_TO_INSTALL})
        otherwise = f"; else echo '{notice}'" if event == CLAUDE.hooks.start_event else ""
        entry["hooks"][0]["command"] = f"if {HAS_PROGRAM}; then {RUN}{otherwise}; fi; exit 0"
        found.setdefault(event, []).append(entry)
    return found


def files() -> dict[str, str]:
    author = {"name": "The decided maintainers"}
    plugin = {"name": "decided", "version": __version__, "description": ABOUT, "author": author}
    listed = {"name": "decided", "source": "./", "description": ABOUT}
    documents = {
        ".claude-plugin/plugin.json": plugin
        | {"license": "MIT", "mcpServers": {"decided": CLAUDE.mcp[0].server}},
        ".claude-plugin/marketplace.json": {
            "name": "decided",
            "description": ABOUT,
            "owner": author,
            "plugins": [listed],
        },
        "hooks/hooks.json": {"hooks": hooks()},
    }
    skills = {f"skills/{name}/SKILL.md": text for name, text in templates.skills().items()}
    return skills | {path: json.dumps(value, indent=2) + "\n" for path, value in documents.items()}
