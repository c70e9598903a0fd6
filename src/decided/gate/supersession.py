"""`supersede`, with the lines of the specs and plans that the change has outdated."""

from collections.abc import Iterable
from contextlib import suppress

from msgspec.structs import replace

from decided.core.errors import DecisionError
from decided.core.model import DEFAULT_ACTOR
from decided.gate.reading import mentions
from decided.ledger.declare import supersede_in_ledger
from decided.ledger.detail_inputs import given_details
from decided.ledger.project import Project
from decided.ledger.replies import DeclaredDecision, OutdatedLine
from decided.system.root import StrPath


def supersede_decision(
    root: StrPath | None,
    mission: str | None,
    decision_id: str,
    *,
    final_answer: str,
    rationale: str,
    resolved_by: str | None = None,
    actor: str = DEFAULT_ACTOR,
    files: Iterable[StrPath] | None = (),
    tags: Iterable[str] | None = (),
    by: str | None = None,
    dry_run: bool = False,
) -> DeclaredDecision:
    """Change a resolved or canceled decision by adding one that replaces it. This also settles a dispute.

    The reply's `outdated_lines` are the lines, in any mission, that still cite what it replaces.

    Args:
        root: The repository's root. None finds it as the command line does.
        mission: The decision's mission. None finds it from the id.
        decision_id: The decision's id, or 6 or more characters of either end.
        final_answer: The new answer.
        rationale: Why it changed.
        resolved_by: Who decided, if not the actor.
        actor: Who makes this call.
        files: Files, folders or globs that the decision concerns, relative to the root.
        tags: Tags to add.
        by: Who decides: `human` or `agent`.
        dry_run: Check everything and write nothing.
    """
    project = Project(root)
    details = given_details(project, files, tags, by)
    successor, replaced = supersede_in_ledger(
        project, mission, decision_id, final_answer, rationale, details, resolved_by, actor, dry_run=dry_run
    )
    outdated: list[OutdatedLine] = []
    with suppress(
        DecisionError
    ):  # The supersession is already stored, so go on. `verify` will report the damage.
        for each in project.missions():
            cited = mentions(each, project.settings.documents)
            places = (place for old in replaced for place in cited.get(old.upper(), ()))
            outdated += [OutdatedLine(place.path, place.line, place.source_line) for place in places]
    return replace(successor, outdated_lines=sorted(outdated, key=lambda each: (each.path, each.line)))
