"""`init` and `doctor`: set a clone up for git and for coding agents, check that, or undo it."""

import os
import shlex
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from decided.agents import ci_setup, instructions, setup, spec_kit, templates, wiring
from decided.agents.plan import Checkup, InitReply, Plan, Problem
from decided.capture import projects
from decided.core import inputs
from decided.core.arguments import StrPath
from decided.core.caller import Notify
from decided.harnesses import registry
from decided.harnesses.harness import Harness
from decided.ledger.mission import DECISIONS, GENERAL, INDEX, uses_spec_kit, uses_spec_kitty
from decided.ledger.project import Project
from decided.support import git, programs
from decided.support.lock import locked
from decided.support.settings import SETTINGS_FILE

_NOT_LOOSE = (
    f"The mission '{GENERAL}' is not loose: its decisions share one index file, "
    "so branches that each record one conflict."
)


def init(
    root: StrPath | None,
    *,
    agent: str | Iterable[str] | None = None,
    capture: bool = False,
    semantic: bool = False,
    ci: str | None = None,
    uninstall: bool = False,
    dry_run: bool = False,
    notify: Notify | None = None,
) -> InitReply:
    """Set up merging in git, and the skills, hooks and MCP server of coding agents.

    For merging, it installs the merge driver and makes `general` a loose mission. It is safe to repeat: it
    upgrades what it wrote before, and leaves alone what the user has edited.

    Args:
        root: The repository's root. None finds it as the command line does.
        agent: The coding agents to set up, by name. `all` is Claude Code and Codex, and `auto` those whose
            files the repository has. None upgrades those already set up.
        capture: Also register the project, and add the hooks that capture its conversations.
        semantic: Also download the model that finds leads by meaning. This needs the extra `semantic`.
        ci: Also write the job that checks each change: `github` or `gitlab`.
        uninstall: Remove the files of those agents, or of all. Removing the last agent also removes the
            set-up for merging and CI.
        dry_run: Check everything and write nothing.
        notify: Called with each message for the user, such as progress or a warning.
    """
    host = ci and inputs.one_of("ci", ci.strip().lower(), ci_setup.FILES)
    project = Project(root)
    named = _agents(project, agent)
    plan = Plan(project.root)
    downloads = Plan(project.root)  # These can take minutes, and need no lock.
    if semantic and not uninstall:
        setup.install_semantic_model(downloads, project, notify)
        if not dry_run:
            downloads.carry_out()
    with locked(project.root, project.root):
        if uninstall:
            _uninstall(plan, named if agent else registry.HARNESSES)
        else:
            install(
                plan,
                project,
                named or installed(plan) or (registry.MEANT_BY_ALL if capture else []),
                capture=capture,
                ci=host,
            )
        if not dry_run:
            plan.carry_out()
    if agent and not named:
        plan.warn(f"This repository shows no sign of an agent. Name one of: {', '.join(registry.names())}.")
    if ignored := plan.ignored():
        way_out = "Commit them with `git add --force`, or have everyone run `decided init --agent NAME`."
        plan.warn(f"{_ignored_warning(ignored)} {way_out}")
    changes = [*plan.changes, *downloads.changes]
    return InitReply(dry_run, bool(changes), changes, plan.left_alone, ignored, plan.warnings)


def check_setup(root: StrPath | None) -> Checkup:
    """Check a clone's set-up, and give a fix for each problem. It changes nothing.

    Args:
        root: The repository's root. None finds it as the command line does.
    """
    project = Project(root)
    plan = Plan(project.root)
    agents = installed(plan)
    bypassing = list(_bypassing_prompts(plan, agents))
    install(plan, project, agents, capture=False)  # Each change that `init` would make is a problem.
    return Checkup(
        [
            *_missing_programs(),
            *_pending_changes(plan),
            *_general_not_loose(plan, project),
            *_ignored_by_git(plan, project),
            *bypassing,
        ]
    )


def installed(plan: Plan) -> list[Harness]:
    """Return the agents that are set up. Skills without hooks count for the first agent using that folder."""
    found = [agent for agent in registry.HARNESSES if wiring.is_wired(plan, agent)]
    for agent in registry.HARNESSES:
        if all(each.skills_folder != agent.skills_folder for each in found) and instructions.has_skills(
            plan, agent
        ):
            found.append(agent)
    return [agent for agent in registry.HARNESSES if agent in found]


def install(
    plan: Plan, project: Project, agents: list[Harness], *, capture: bool, ci: str | None = None
) -> None:
    setup.install_merging(plan, project.settings)
    setup.install_settings(plan)
    has_spec_kitty, has_spec_kit = uses_spec_kitty(project.root), uses_spec_kit(project.root)
    spec_tools = ["spec-kitty"] * has_spec_kitty + ["spec-kit"] * has_spec_kit
    if has_spec_kit:
        spec_kit.install(plan)
    for agent in agents:
        instructions.install_skills(plan, agent, with_interviews=not spec_tools)
        instructions.install_block(plan, agent, templates.instructions(spec_tools))
        wiring.install(plan, agent, capture=capture, watch_shell=has_spec_kitty)
    ci_setup.install(plan, ci)
    if capture and not projects.at(projects.list_projects().projects, project.root):
        plan.run(".", lambda: projects.add_project(project.root), "registered the project for capture")


def _uninstall(plan: Plan, leaving: list[Harness]) -> None:
    staying = [agent for agent in installed(plan) if agent not in leaving]
    for agent in leaving:
        instructions.uninstall_skills(plan, agent, staying)
        instructions.uninstall_block(plan, agent, staying)
        wiring.uninstall(plan, agent)
    if not staying:
        setup.uninstall_merging(plan)
        setup.uninstall_settings(plan)
        ci_setup.uninstall(plan)
        spec_kit.uninstall(plan)


def _agents(project: Project, written: str | Iterable[str] | None) -> list[Harness]:
    names = [str(name).strip().lower() for name in inputs.one_or_many("agent", written)]
    for name in names:
        inputs.one_of("agent", name, [*registry.names(), "all", "auto"])
    return [
        agent
        for agent in registry.HARNESSES
        if agent.name in names
        or ("all" in names and agent in registry.MEANT_BY_ALL)
        or ("auto" in names and any(os.path.lexists(project.root / name) for name in agent.own_files))
    ]


def _ignored_warning(names: list[str]) -> str:
    return f"Git ignores these, so they reach no teammate or worktree: {', '.join(names)}."


def _missing_programs() -> Iterator[Problem]:
    if not programs.find("git"):
        yield Problem("git is not on PATH, so nothing merges or reads history.", "Install git.")
    if not programs.find("decided"):
        detail = "decided is not on PATH, so agents' hooks and the MCP server cannot start."
        yield Problem(detail, "Install it with pipx, and run `pipx ensurepath`.")


def _pending_changes(plan: Plan) -> Iterator[Problem]:
    known = {
        setup.CONFIG: "This clone's merge driver is missing or out of date.",
        SETTINGS_FILE: _NOT_LOOSE,
    }
    for path in dict.fromkeys(change.path for change in plan.changes if change.path != spec_kit.INSTALLED):
        yield Problem(known.get(path, f"{path} is missing or out of date."), "decided init")
    yield from plan.problems


def _general_not_loose(plan: Plan, project: Project) -> Iterator[Problem]:
    is_loose = any(fnmatchcase(GENERAL, pattern.lower()) for pattern in project.settings.loose_missions)
    if not is_loose and all(change.path != SETTINGS_FILE for change in plan.changes):
        yield Problem(_NOT_LOOSE, f'Add "{GENERAL}" to loose_missions in {SETTINGS_FILE}.')


def _ignored_by_git(plan: Plan, project: Project) -> Iterator[Problem]:
    if present := [name for name in plan.ignored() if os.path.lexists(project.root / name)]:
        yield Problem(_ignored_warning(present), shlex.join(["git", "add", "--force", *present]))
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
