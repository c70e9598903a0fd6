"""Installing the interview templates as skills, and the instructions that go with them."""

import re

from decided.core.text import with_lf
from decided.harnesses import registry
from decided.harnesses.harness import Harness
from decided.install import blocks, templates
from decided.install.plan import Plan

_WHAT = "the block on when to record a decision"
_SEAL = "\n<!-- decided:{} Written by `decided init`, which leaves this file alone once it is edited. -->\n"


def installed(plan: Plan) -> list[Harness]:
    return [
        agent
        for agent in registry.HARNESSES
        if any(_is_as_written(plan.peek(name)) for name in _skill_files(agent))
    ]


def install(plan: Plan, agent: Harness) -> None:
    for name, text in _skill_files(agent).items():
        data = plan.read(name)
        sealed = text + _SEAL.format(blocks.digest(text))
        if data is not None and not _is_as_written(data):
            plan.leave(name, "it has been edited; delete it to have it written afresh")
        elif _text(data) != sealed:
            plan.write(name, sealed.encode(), "added the skill" if data is None else "updated the skill")
    blocks.put(plan, _instructions_file(plan, agent), blocks.HTML, templates.instructions(), _WHAT)


def uninstall(plan: Plan, agent: Harness, staying: list[Harness]) -> None:
    for name in _skill_files(agent):
        data = plan.peek(name)
        if _is_as_written(data):
            plan.write(name, None, "removed the skill")
        elif data is not None:
            plan.leave(name, "it has been edited")
    needed = {plan.real(_instructions_file(plan, other)) for other in staying}
    for name in dict.fromkeys((agent.instructions_file, _instructions_file(plan, agent))):
        if plan.peek(name) is not None and plan.real(name) not in needed:
            blocks.remove(plan, name, blocks.HTML, _WHAT)


def _skill_files(agent: Harness) -> dict[str, str]:
    return {f"{agent.skills_folder}/{name}/SKILL.md": text for name, text in templates.skills().items()}


def _instructions_file(plan: Plan, agent: Harness) -> str:
    """The agent's own file, unless that imports `AGENTS.md`: the agent would then read the block twice."""
    own = plan.peek(agent.instructions_file) or b""
    imports = re.search(rb"(?m)^@(\./)?AGENTS\.md\s*$", own) and not blocks.has_mark(own)
    return "AGENTS.md" if imports else agent.instructions_file


def _is_as_written(data: bytes | None) -> bool:
    """Whether this or an older release wrote the file as it is. Git may have changed its line ends."""
    text, _, seal = _text(data).rpartition("\n<!-- decided:")
    return re.fullmatch(rf"{blocks.digest(text)} [^\n]*-->\n", seal) is not None


def _text(data: bytes | None) -> str:
    return with_lf((data or b"").decode(errors="replace"))
