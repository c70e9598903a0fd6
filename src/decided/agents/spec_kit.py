"""Making Spec Kit's specify, clarify and plan commands use the ledger, with a preset that adds to each."""

import re
import subprocess
from contextlib import suppress
from functools import partial
from pathlib import Path

from decided.agents import blocks, templates
from decided.agents.plan import Plan
from decided.core.text import one_line
from decided.core.untyped_json import as_map, as_text, parse
from decided.support import programs

SOURCE, INSTALLED = ".specify/decided", ".specify/presets/decided"
_ADD, _REMOVE = ("preset", "add", "--dev", SOURCE), ("preset", "remove", "decided")
_USE = ("integration", "use")
_KEY = re.compile(r"\w[\w-]*")
_PLAN_COMMAND, _PRESET_FINGERPRINT = re.compile(r"speckit[.-]plan\b"), b"decided batch"


def install(plan: Plan) -> None:
    for name, text in templates.spec_kit_preset().items():
        blocks.put_file(plan, f"{SOURCE}/{name}", text, "the preset for Spec Kit")
    if steps := steps_left(plan):
        _run_specify(plan, steps, "had Spec Kit add the preset to its commands")


def uninstall(plan: Plan) -> None:
    for name in templates.spec_kit_preset():
        blocks.remove_file(plan, f"{SOURCE}/{name}", "the preset for Spec Kit")
    if plan.peek(f"{INSTALLED}/preset.yml"):
        _run_specify(plan, [_REMOVE], "had Spec Kit take the preset out of its commands")


def steps_left(plan: Plan) -> list[tuple[str, ...]]:
    """Return the arguments of each `specify` call still needed to give all its agents the current preset."""
    steps: list[tuple[str, ...]] = []
    if not plan.peek(f"{INSTALLED}/preset.yml"):
        steps = [_ADD]
    elif any(
        plan.peek(f"{SOURCE}/{name}") != plan.peek(f"{INSTALLED}/{name}")
        for name in templates.spec_kit_preset()
    ):
        steps = [_REMOVE, _ADD]
    # Spec Kit applies a preset only to its default agent, so make each other agent the default in turn.
    default, others = _integrations(plan)
    waiting = [key for key in others if steps or _lacks_preset(plan, key)]
    return [*steps, *((*_USE, key) for key in [*waiting, default])] if waiting else steps


def _integrations(plan: Plan) -> tuple[str, list[str]]:
    """Spec Kit's names for its default agent and for the others. It gives no preset to `generic`."""
    state = as_map(parse(plan.peek(".specify/integration.json") or b""))
    default, listed = as_text(state.get("default_integration")), state.get("installed_integrations")
    keys = [key for key in map(as_text, listed if isinstance(listed, list) else ()) if _KEY.fullmatch(key)]
    return default, [key for key in keys if key not in (default, "generic") and default in keys]


def _lacks_preset(plan: Plan, key: str) -> bool:
    """Look in the agent's own command file, since an upgrade of Spec Kit can overwrite it."""
    manifest = as_map(parse(plan.peek(f".specify/integrations/{key}.manifest.json") or b""))
    commands = [plan.peek(name) for name in as_map(manifest.get("files")) if _PLAN_COMMAND.search(name)]
    return any(commands) and not any(_PRESET_FINGERPRINT in text for text in commands if text)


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
    # A change of the default agent writes Spec Kit's scripts again, without the permission to run them.
    modes = {path: path.stat().st_mode for path in plan.root.glob(".specify/scripts/*/*") if path.is_file()}
    for step in steps:
        # Go on after a failure for one agent, since the last step restores the user's default agent.
        if not _succeeds(plan, program, step) and step[:2] != _USE:
            break
    for path, mode in modes.items():
        with suppress(OSError):
            if path.stat().st_mode != mode:
                path.chmod(mode)


def _succeeds(plan: Plan, program: Path, step: tuple[str, ...]) -> bool:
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
        said = one_line((getattr(error, "stdout", None) or b"").decode(errors="replace") or str(error), 300)
        plan.warn(f"`{_as_command([step])}` failed: {said} Presets need a recent Spec Kit.")
        return False
    return True
