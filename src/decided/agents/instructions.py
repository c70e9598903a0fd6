"""Giving an agent our skills, and our block in the file that it reads its instructions from."""

from functools import partial

from decided.agents import blocks, templates
from decided.agents.plan import Plan, Problem
from decided.harnesses import registry
from decided.harnesses.harness import SHARED_INSTRUCTIONS, Harness
from decided.support import seals

_WHAT = "the block on when to record a decision"


def install_block(plan: Plan, agent: Harness, text: str) -> None:
    name, own = _file(plan, agent), agent.instructions_file
    if plan.real(name) != plan.real(own) and agent.instructions_import:
        if _users_text(plan, own):
            blocks.remove(plan, own, seals.HTML, f"{_WHAT}, which is now in {name}")
        else:  # Older versions of the agent read no other file unless they are told to.
            blocks.put(plan, own, seals.HTML, f"{agent.instructions_import}\n", f"an import of {name}")
    blocks.put(plan, name, seals.HTML, text + _pointers(plan, name), _WHAT)
    end = (plan.peek(name) or b"").rfind(b"decided:end")
    if agent.instructions_bytes and end > agent.instructions_bytes:
        limit = f"{agent.instructions_bytes >> 10} KiB"
        detail = f"{agent.name} reads only the first {limit} of {name}, and our block ends later."
        fix = "Shorten the file, move the block up, or raise project_doc_max_bytes."
        plan.warn(f"{detail} {fix}")
        plan.problems.append(Problem(detail, fix))


def uninstall_block(plan: Plan, agent: Harness, staying: list[Harness]) -> None:
    needed = {plan.real(_file(plan, other)) for other in staying}
    for name in dict.fromkeys((_file(plan, agent), agent.instructions_file)):
        if plan.peek(name) is not None and plan.real(name) not in needed:
            blocks.remove(plan, name, seals.HTML, _WHAT)


def has_skills(plan: Plan, agent: Harness) -> bool:
    return any(seals.is_as_written(plan.peek(_skill_file(agent, name))) for name in templates.skills())


def install_skills(plan: Plan, agent: Harness, *, with_interviews: bool) -> None:
    """Write the skills. Leave out our interviews where they would compete with a spec tool's own."""
    for name, text in templates.skills().items():
        if with_interviews or name not in templates.INTERVIEWS:
            blocks.put_file(plan, _skill_file(agent, name), text, "the skill")
        else:
            blocks.remove_file(plan, _skill_file(agent, name), "the skill, since the spec tool has its own")


def uninstall_skills(plan: Plan, agent: Harness, staying: list[Harness]) -> None:
    if all(other.skills_folder != agent.skills_folder for other in staying):
        for name in templates.skills():
            blocks.remove_file(plan, _skill_file(agent, name), "the skill")


def _file(plan: Plan, agent: Harness) -> str:
    return agent.instructions_instead(partial(_users_text, plan)) or agent.instructions_file


def _users_text(plan: Plan, name: str) -> str | None:
    return blocks.users_text(plan, name, seals.HTML)


def _pointers(plan: Plan, name: str) -> str:
    """Point to the project's other instruction files, which agents stop reading once `AGENTS.md` exists."""
    if name != SHARED_INSTRUCTIONS or _users_text(plan, name):
        return ""
    others = dict.fromkeys(agent.instructions_file for agent in registry.HARNESSES)
    written = [other for other in others if _users_text(plan, other)]
    return (
        f"\nThe project's own instructions are in {' and '.join(written)}. Read them if you have not.\n"
        if written
        else ""
    )


def _skill_file(agent: Harness, skill: str) -> str:
    return f"{agent.skills_folder}/{skill}/SKILL.md"
