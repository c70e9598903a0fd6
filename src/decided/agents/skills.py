"""Installing the skills."""

from decided.agents import sealed, templates
from decided.agents.plan import Plan
from decided.harnesses.harness import Harness
from decided.support import seals


def are_there(plan: Plan, agent: Harness) -> bool:
    return any(seals.is_as_written(plan.peek(_file(agent, name))) for name in templates.skills())


def install(plan: Plan, agent: Harness, *, with_interviews: bool) -> None:
    """A spec tool has interviews of its own, with which ours would compete."""
    for name, text in templates.skills().items():
        if with_interviews or name not in templates.INTERVIEWS:
            sealed.put(plan, _file(agent, name), text, "the skill")
        else:
            sealed.remove(plan, _file(agent, name), "the skill, since the spec tool has its own")


def uninstall(plan: Plan, agent: Harness, staying: list[Harness]) -> None:
    if all(other.skills_folder != agent.skills_folder for other in staying):
        for name in templates.skills():
            sealed.remove(plan, _file(agent, name), "the skill")


def _file(agent: Harness, skill: str) -> str:
    return f"{agent.skills_folder}/{skill}/SKILL.md"
