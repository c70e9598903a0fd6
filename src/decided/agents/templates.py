"""The texts that `init` writes: what tells a coding agent how to use the ledger, and the CI jobs."""

import re
from importlib.resources import files

from decided.core.model import Flow

INTERVIEWS = {f"decided-{flow}": flow for flow in (Flow.SPECIFY, Flow.PLAN)}


def skills() -> dict[str, str]:
    """Each skill's `SKILL.md`, by the skill's name."""
    interviews = {name: _composed(f"{flow}.md", flow) for name, flow in INTERVIEWS.items()}
    return interviews | {"decided-implement": text("implement.md"), "decisions": text("decisions.md")}


def instructions(spec_tools: list[str]) -> str:
    """Return the block on when to record a decision, and on writing specs with these tools or our skills."""
    return "\n".join(
        text(f"{name}.md")
        for name in ["instructions", *(f"with-{tool}" for tool in spec_tools or ["skills"])]
    )


def spec_kit_preset() -> dict[str, str]:
    ledger = _composed("preset.md", Flow.SPECIFY).replace(
        "verify --mission checkout", "verify --changed HEAD"
    )
    ledger = ledger.replace(" --mission checkout", "")
    return {"preset.yml": text("preset.yml"), "ledger.md": ledger}


def text(name: str) -> str:
    return files("decided.agents").joinpath("texts", name).read_text(encoding="utf-8")


def _composed(name: str, flow: Flow) -> str:
    """Return a template with each line `{{part}}` replaced by the shared text `part.md`."""
    whole = re.sub(r"(?m)^\{\{(\w+)\}\}\n", lambda part: text(f"{part[1]}.md"), text(name))
    return whole.replace("{{flow}}", flow)
