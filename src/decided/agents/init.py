"""`init`: set a clone up for git and for coding agents, or undo that."""

import os
from collections.abc import Iterable

from decided.agents import (
    ci_setup,
    instructions,
    merge_setup,
    semantic_setup,
    settings_setup,
    skills,
    spec_kit,
    templates,
    wiring,
)
from decided.agents.plan import Plan
from decided.agents.replies import InitReply
from decided.capture import projects
from decided.core import inputs
from decided.core.caller import Notify
from decided.harnesses import registry
from decided.harnesses.harness import Harness
from decided.ledger.project import Project
from decided.ledger.spec_tools import uses_spec_kit, uses_spec_kitty
from decided.support.lock import locked
from decided.support.root import StrPath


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
        agent: The coding agents to set up, by name. `all` is Claude Code and Codex, and `auto` those that the
            repository shows signs of. None upgrades those already set up.
        capture: Also register the project, and add the hooks that capture its conversations.
        semantic: Also download the model that finds leads by meaning. This needs the extra `semantic`.
        ci: Also write the job that checks each change: `github` or `gitlab`.
        uninstall: Remove the files of those agents, or of all. The set-up for merging and CI goes with the
            last.
        dry_run: Check everything and write nothing.
        notify: Called with each message for the user, such as progress or a warning.
    """
    host = ci and inputs.one_of("ci", ci.strip().lower(), ci_setup.FILES)
    project = Project(root)
    named = _agents(project, agent)
    plan = Plan(project.root)
    downloads = Plan(project.root)  # These can take minutes, and need no lock.
    if semantic and not uninstall:
        semantic_setup.install(downloads, project, notify)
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
        plan.warn(f"{ignored_warning(ignored)} {way_out}")
    changes = [*plan.changes, *downloads.changes]
    return InitReply(dry_run, bool(changes), changes, plan.left_alone, ignored, plan.warnings)


def ignored_warning(names: list[str]) -> str:
    return f"Git ignores these, so they reach no teammate or worktree: {', '.join(names)}."


def installed(plan: Plan) -> list[Harness]:
    """The agents that are set up. Skills with no hooks count for the first agent that keeps them there."""
    found = [agent for agent in registry.HARNESSES if wiring.is_wired(plan, agent)]
    for agent in registry.HARNESSES:
        if all(each.skills_folder != agent.skills_folder for each in found) and skills.are_there(plan, agent):
            found.append(agent)
    return [agent for agent in registry.HARNESSES if agent in found]


def install(
    plan: Plan, project: Project, agents: list[Harness], *, capture: bool, ci: str | None = None
) -> None:
    merge_setup.install(plan, project.settings)
    settings_setup.install(plan)
    is_kittys, is_kits = uses_spec_kitty(project.root), uses_spec_kit(project.root)
    spec_tools = ["spec-kitty"] * is_kittys + ["spec-kit"] * is_kits
    if is_kits:
        spec_kit.install(plan)
    for agent in agents:
        skills.install(plan, agent, with_interviews=not spec_tools)
        instructions.install(plan, agent, templates.instructions(spec_tools))
        wiring.install(plan, agent, capture=capture, watch_shell=is_kittys)
    ci_setup.install(plan, ci)
    if capture and not projects.at(projects.list_projects().projects, project.root):
        plan.run(".", lambda: projects.add_project(project.root), "registered the project for capture")


def _uninstall(plan: Plan, leaving: list[Harness]) -> None:
    staying = [agent for agent in installed(plan) if agent not in leaving]
    for agent in leaving:
        skills.uninstall(plan, agent, staying)
        instructions.uninstall(plan, agent, staying)
        wiring.uninstall(plan, agent)
    if not staying:
        for part in (merge_setup, settings_setup, ci_setup, spec_kit):
            part.uninstall(plan)


def _agents(project: Project, written: str | Iterable[str] | None) -> list[Harness]:
    names = [str(name).strip().lower() for name in inputs.one_or_many("agent", written)]
    for name in names:
        inputs.one_of("agent", name, [*registry.names(), "all", "auto"])
    return [
        agent
        for agent in registry.HARNESSES
        if agent.name in names
        or ("all" in names and agent in registry.MEANT_BY_ALL)
        or ("auto" in names and any(os.path.lexists(project.root / sign) for sign in agent.signs))
    ]
