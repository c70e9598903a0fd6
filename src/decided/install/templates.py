"""The texts that `init` writes: what tells a coding agent how to use the ledger, and the CI jobs."""

from importlib.resources import files

from decided.core.model import Flow


def skills() -> dict[str, str]:
    """Each skill's `SKILL.md`, by the skill's name. The two interviews share their middle and their end."""
    interviews = {f"decided-{flow}": _skill(flow) for flow in (Flow.SPECIFY, Flow.PLAN)}
    return interviews | {"decisions": text("decisions.md")}


def instructions() -> str:
    """When to record a decision, for `AGENTS.md` or `CLAUDE.md`."""
    return text("instructions.md")


def _skill(flow: Flow) -> str:
    skill = text(f"{flow}.md")
    for part in ("interview", "finish"):
        skill = skill.replace(f"{{{{{part}}}}}\n", text(f"{part}.md"))
    return skill.replace("{{flow}}", flow)


def text(name: str) -> str:
    return files("decided.install").joinpath("texts", name).read_text(encoding="utf-8")
