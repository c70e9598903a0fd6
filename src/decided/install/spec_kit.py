"""Making Spec Kit's specify, clarify and plan commands use the ledger, with a preset that adds to each."""

import subprocess
from functools import partial
from pathlib import Path

from decided.core.text import one_line
from decided.install import sealed, templates
from decided.install.plan import Plan
from decided.system import programs

SOURCE, INSTALLED = ".specify/decided", ".specify/presets/decided"
_ADD, _REMOVE = ("preset", "add", "--dev", SOURCE), ("preset", "remove", "decided")


def install(plan: Plan) -> None:
    for name, text in templates.spec_kit_preset().items():
        sealed.put(plan, f"{SOURCE}/{name}", text, "the preset for Spec Kit")
    if steps := steps_left(plan):
        _run_specify(plan, steps, "had Spec Kit add the preset to its commands")


def uninstall(plan: Plan) -> None:
    for name in templates.spec_kit_preset():
        sealed.remove(plan, f"{SOURCE}/{name}", "the preset for Spec Kit")
    if plan.peek(f"{INSTALLED}/preset.yml"):
        _run_specify(plan, [_REMOVE], "had Spec Kit take the preset out of its commands")


def steps_left(plan: Plan) -> list[tuple[str, ...]]:
    """The arguments of each call of `specify` that would bring its copy of the preset up to date."""
    if not plan.peek(f"{INSTALLED}/preset.yml"):
        return [_ADD]
    same = (
        plan.peek(f"{SOURCE}/{name}") == plan.peek(f"{INSTALLED}/{name}")
        for name in templates.spec_kit_preset()
    )
    return [] if all(same) else [_REMOVE, _ADD]


def _as_command(steps: list[tuple[str, ...]]) -> str:
    return " && ".join(" ".join(["specify", *step]) for step in steps)


def _run_specify(plan: Plan, steps: list[tuple[str, ...]], what: str) -> None:
    if program := programs.find("specify"):
        plan.run(INSTALLED, partial(_run, plan, Path(program), steps), what)
    else:
        plan.warn(
            f"Spec Kit's program is not on PATH. To bring its commands up to date: {_as_command(steps)}"
        )


def _run(plan: Plan, program: Path, steps: list[tuple[str, ...]]) -> None:
    for step in steps:
        try:
            subprocess.run(
                [program, *step],
                cwd=plan.root,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=120,
                check=True,
            )
        except (OSError, subprocess.SubprocessError) as error:
            said = one_line(
                (getattr(error, "stdout", None) or b"").decode(errors="replace") or str(error), 300
            )
            plan.warn(f"`{_as_command([step])}` failed: {said} Presets need a recent Spec Kit.")
            return
