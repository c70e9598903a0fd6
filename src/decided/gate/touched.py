"""The standing decisions whose files a change touches."""

from collections.abc import Collection
from pathlib import Path

from msgspec.structs import asdict

from decided.core.caller import Notify
from decided.core.decision import Decision, Lead
from decided.core.text import printable
from decided.gate.diff_replies import Touched, TouchedLead
from decided.ledger.damage import Damage
from decided.ledger.project import Project
from decided.recall.history import Tip
from decided.recall.index import Index
from decided.recall.why import Why
from decided.rules.prohibitions import is_ledger_file

_MOST_FILES_STUDIED = 300
"""Past these, only declared files count: leads and earlier names cost some milliseconds a file."""
_LEADS_A_FILE = 2


def touched_by(
    project: Project,
    tip: Tip,
    changed: list[str],
    leaving_out: Collection[str],
    left_out: Damage,
    notify: Notify,
) -> tuple[list[Touched], list[TouchedLead]]:
    """`leaving_out` holds the ids of the decisions that the change has made itself.

    The missions that cannot be read are added to `left_out`.
    """
    if not (paths := [printable(path) for path in changed if not is_ledger_file(project, path)]):
        return [], []
    specs = tuple(f"{folder}/" for folder in project.settings.mission_folders)
    studied = set([path for path in paths if not path.startswith(specs)][:_MOST_FILES_STUDIED])
    search = Why(project, _LEADS_A_FILE if studied else 0, notify, only_strong=True, tip=tip)

    def ask(index: Index) -> tuple[list[Touched], list[TouchedLead]]:
        touched: dict[str, Touched] = {}
        guessed: dict[Lead, list[str]] = {}
        for path in paths:
            declared, leads = _about(index, tip.repository, search if path in studied else None, path)
            for decision in declared:
                if decision.in_force and decision.decision_id not in leaving_out:
                    touched.setdefault(decision.decision_id, Touched(decision, [])).files.append(path)
            for lead in () if path.endswith(".md") else leads:  # A changelog cites decisions of every kind.
                same = (each for each in guessed if (each.path, each.line) == (lead.path, lead.line))
                guessed.setdefault(next(same, lead), []).append(path)
        shown = {*leaving_out, *touched}
        return list(touched.values()), [
            TouchedLead(**asdict(lead), files=files)
            for lead, files in sorted(guessed.items(), key=lambda each: -len(each[1]))
            if lead.decision_id not in shown and (lead.decision_id or lead.path not in changed)
        ]

    return Index.query(
        project, ask, notify, left_out=left_out, prepare=search.prepare, keep=project.root == tip.repository
    )


def _about(index: Index, root: Path, search: Why | None, path: str) -> tuple[list[Decision], list[Lead]]:
    if search is None:
        return index.fetch(index.concerning([path], work_tree=root)), []
    found = search.about(index, [path], None, None)
    return found.decisions, found.leads
