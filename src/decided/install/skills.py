"""Installing the interview templates as skills, and the instructions that go with them."""

import re
from enum import StrEnum

from decided.core.text import with_lf
from decided.install import blocks, templates
from decided.install.plan import Plan

_WHAT = "the block on when to record a decision"
_SEAL = "\n<!-- decided:{} Written by `decided init`, which leaves this file alone once it is edited. -->\n"


class Agent(StrEnum):
    CLAUDE = "claude"
    CODEX = "codex"


_SKILL_FOLDERS = {Agent.CLAUDE: ".claude/skills", Agent.CODEX: ".agents/skills"}
_INSTRUCTIONS = {Agent.CLAUDE: "CLAUDE.md", Agent.CODEX: "AGENTS.md"}


def installed(plan: Plan) -> list[Agent]:
    return [agent for agent in Agent if any(_is_as_written(plan.peek(name)) for name in _skill_files(agent))]


def install(plan: Plan, agent: Agent) -> None:
    for name, text in _skill_files(agent).items():
        data = plan.read(name)
        sealed = text + _SEAL.format(blocks.digest(text))
        if data is not None and not _is_as_written(data):
            plan.leave(name, "it has been edited; delete it to have it written afresh")
        elif _text(data) != sealed:
            plan.write(name, sealed.encode(), "added the skill" if data is None else "updated the skill")
    blocks.put(plan, _instructions_file(plan, agent), blocks.HTML, templates.instructions(), _WHAT)


def uninstall(plan: Plan, agent: Agent, staying: list[Agent]) -> None:
    for name in _skill_files(agent):
        data = plan.peek(name)
        if _is_as_written(data):
            plan.write(name, None, "removed the skill")
        elif data is not None:
            plan.leave(name, "it has been edited")
    needed = {plan.real(_instructions_file(plan, other)) for other in staying}
    for name in dict.fromkeys((_INSTRUCTIONS[agent], _instructions_file(plan, agent))):
        if plan.peek(name) is not None and plan.real(name) not in needed:
            blocks.remove(plan, name, blocks.HTML, _WHAT)


def _skill_files(agent: Agent) -> dict[str, str]:
    return {f"{_SKILL_FOLDERS[agent]}/{name}/SKILL.md": text for name, text in templates.skills().items()}


def _instructions_file(plan: Plan, agent: Agent) -> str:
    """A `CLAUDE.md` that imports `AGENTS.md` would show the block twice."""
    own = plan.peek(_INSTRUCTIONS[agent]) or b""
    imports = re.search(rb"(?m)^@(\./)?AGENTS\.md\s*$", own) and not blocks.has_mark(own)
    return _INSTRUCTIONS[Agent.CODEX if imports else agent]


def _is_as_written(data: bytes | None) -> bool:
    """Whether this or an older release wrote the file as it is. Git may have changed its line ends."""
    text, _, seal = _text(data).rpartition("\n<!-- decided:")
    return re.fullmatch(rf"{blocks.digest(text)} [^\n]*-->\n", seal) is not None


def _text(data: bytes | None) -> str:
    return with_lf((data or b"").decode(errors="replace"))
