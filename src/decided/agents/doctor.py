"""`doctor`: what is wrong with a clone's set-up."""

import os
import shlex
from collections.abc import Iterator
from fnmatch import fnmatchcase

from decided.agents import init, merge_setup, spec_kit
from decided.agents.plan import Plan
from decided.agents.replies import Checkup, Problem
from decided.harnesses.harness import Harness
from decided.ledger.mission import DECISIONS, GENERAL, INDEX
from decided.ledger.project import Project
from decided.ledger.spec_tools import uses_spec_kit, uses_spec_kitty
from decided.support import git, programs
from decided.support.root import StrPath
from decided.support.settings import SETTINGS_FILE

_NOT_LOOSE = (
    f"The mission '{GENERAL}' is not loose: its decisions share one index file, "
    "so branches that each record one conflict."
)


def check_setup(root: StrPath | None) -> Checkup:
    """Check a clone's set-up, and give a fix for each problem. It changes nothing.

    Args:
        root: The repository's root. None finds it as the command line does.
    """
    project = Project(root)
    plan = Plan(project.root)
    agents = init.installed(plan)
    bypassing = list(_bypassing_prompts(plan, agents))
    init.install(plan, project, agents, capture=False)  # Whatever `init` would do is still to be done.
    return Checkup(
        [*_missing_programs(), *_undone(plan), *_general(plan, project), *_ignored(plan, project), *bypassing]
    )


def _missing_programs() -> Iterator[Problem]:
    if not programs.find("git"):
        yield Problem("git is not on PATH, so nothing merges or reads history.", "Install git.")
    if not programs.find("decided"):
        detail = "decided is not on PATH, so agents' hooks and the MCP server cannot start."
        yield Problem(detail, "Install it with pipx, and run `pipx ensurepath`.")


def _undone(plan: Plan) -> Iterator[Problem]:
    known = {
        merge_setup.CONFIG: "This clone's merge driver is missing or out of date.",
        SETTINGS_FILE: _NOT_LOOSE,
    }
    for path in dict.fromkeys(change.path for change in plan.changes if change.path != spec_kit.INSTALLED):
        yield Problem(known.get(path, f"{path} is missing or out of date."), "decided init")
    yield from plan.problems


def _general(plan: Plan, project: Project) -> Iterator[Problem]:
    is_loose = any(fnmatchcase(GENERAL, pattern.lower()) for pattern in project.settings.loose_missions)
    if not is_loose and all(change.path != SETTINGS_FILE for change in plan.changes):
        yield Problem(_NOT_LOOSE, f'Add "{GENERAL}" to loose_missions in {SETTINGS_FILE}.')


def _ignored(plan: Plan, project: Project) -> Iterator[Problem]:
    if present := [name for name in plan.ignored() if os.path.lexists(project.root / name)]:
        yield Problem(init.ignored_warning(present), shlex.join(["git", "add", "--force", *present]))
    indexes = [f"{mission.path}/{DECISIONS}/{INDEX}" for mission in project.missions()]
    for name in git.ignored(project.root, indexes)[:1]:
        fix = f"Remove the rule that `git check-ignore --verbose {shlex.quote(name)}` shows."
        yield Problem(f"Git ignores the ledger, such as {name}.", fix)


def _bypassing_prompts(plan: Plan, agents: list[Harness]) -> Iterator[Problem]:
    if uses_spec_kitty(plan.root) and not agents:
        detail = "Spec Kitty's prompts bypass decided, since no agent is set up to redirect their calls."
        yield Problem(detail, "decided init --agent auto")
    if uses_spec_kit(plan.root) and spec_kit.steps_left(plan):
        detail = "Spec Kit's commands bypass the ledger, since our preset is missing or out of date."
        if programs.find("specify"):
            yield Problem(detail, "decided init")
        else:
            detail += " Only Spec Kit's program, `specify`, can add it, and that is not on PATH."
            yield Problem(detail, "Install Spec Kit's program, and run `decided init`.")
