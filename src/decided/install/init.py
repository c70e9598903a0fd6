"""`init`: set a clone up for git and for coding agents, or undo that."""

from collections.abc import Iterable

from decided.capture import projects
from decided.core import inputs
from decided.core.caller import Notify
from decided.harnesses import registry
from decided.harnesses.harness import Harness
from decided.install import ci_setup, merge_setup, semantic_setup, settings_setup, skills, wiring
from decided.install.plan import Plan
from decided.install.replies import InitReply
from decided.ledger.project import Project
from decided.system.lock import locked
from decided.system.root import StrPath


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
        agent: The coding agents to set up, by name, or `all`. None upgrades those already set up.
        capture: Also register the project, and add the hooks that capture its conversations.
        semantic: Also download the model that finds leads by meaning. This needs the extra `semantic`.
        ci: Also write the job that checks each change: `github` or `gitlab`.
        uninstall: Remove the files of those agents, or of all. The set-up for merging and CI goes with the
            last.
        dry_run: Check everything and write nothing.
        notify: Called with each message for the user, such as progress or a warning.
    """
    named = _agents(agent)
    host = ci and inputs.one_of("ci", ci.strip().lower(), ci_setup.FILES)
    project = Project(root)
    plan = Plan(project.root)
    downloads = Plan(project.root)  # These can take minutes, and need no lock.
    if semantic and not uninstall:
        semantic_setup.install(downloads, project, notify)
        if not dry_run:
            downloads.carry_out()
    with locked(project.root, project.root):
        present = skills.installed(plan)
        if uninstall:
            staying = [each for each in present if named and each not in named]
            for each in named or registry.HARNESSES:
                skills.uninstall(plan, each, staying)
                wiring.uninstall(plan, each)
            if not staying:
                merge_setup.uninstall(plan)
                settings_setup.uninstall(plan)
                ci_setup.uninstall(plan)
        else:
            merge_setup.install(plan, project.settings)
            settings_setup.install(plan)
            if host:
                ci_setup.install(plan, host)
            for each in named or present or (registry.HARNESSES if capture else ()):
                skills.install(plan, each)
                wiring.install(plan, each, capture=capture)
            if capture and not projects.at(projects.list_projects().projects, project.root):
                plan.run(
                    ".", lambda: projects.add_project(project.root), "registered the project for capture"
                )
        if not dry_run:
            plan.carry_out()
    changes = [*plan.changes, *downloads.changes]
    return InitReply(dry_run, bool(changes), changes, plan.left_alone)


def _agents(written: str | Iterable[str] | None) -> list[Harness]:
    names = [str(name).strip().lower() for name in inputs.one_or_many("agent", written)]
    for name in names:
        if name != "all":
            inputs.one_of("agent", name, registry.names(), " For every one, give all.")
    return [agent for agent in registry.HARNESSES if agent.name in names or "all" in names]
