"""The texts that tell a coding agent how to use the ledger."""

from importlib.resources import files

from decided.core.model import Flow


def skills() -> dict[str, str]:
    """Each skill's `SKILL.md`, by the skill's name. The two interviews share their middle and their end."""
    interviews = {f"decided-{flow}": _skill(flow) for flow in (Flow.SPECIFY, Flow.PLAN)}
    return interviews | {"decisions": _read("decisions")}


def instructions() -> str:
    """When to record a decision, for `AGENTS.md` or `CLAUDE.md`."""
    return _read("instructions")


def _skill(flow: Flow) -> str:
    text = _read(flow)
    for part in ("interview", "finish"):
        text = text.replace(f"{{{{{part}}}}}\n", _read(part))
    return text.replace("{{flow}}", flow)


def _read(name: str) -> str:
    return files("decided.install").joinpath("texts", f"{name}.md").read_text(encoding="utf-8")
