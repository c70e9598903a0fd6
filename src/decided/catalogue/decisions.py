"""Documents' decisions in the shape of the ledger's, with ids that survive edits."""

import posixpath
import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path

from decided.catalogue.locations import Home, lasting_path
from decided.catalogue.written import Unopened, WrittenDecision
from decided.core import secrets
from decided.core.caller import Notify
from decided.core.decision import Decision
from decided.core.ids import WRITTEN_ID_START
from decided.core.model import IMPORT_KEY, RECORDED, Flow, Origin, Status
from decided.core.times import stamp

_DIGITS = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
_ONE_TO_A_FILE = ("adr", "rfc")
_MOST_CHARS = 20_000


def decisions_in(
    root: Path, home: Home, mission_slug: str, date_of: Callable[[str], datetime], notify: Notify
) -> list[Decision]:
    """Read a home. A file that cannot be opened is named to the user, and left out."""
    from decided.catalogue.registry import (
        read_home,  # Matching copies needs no reader, and they are slow to load.
    )

    found = list(read_home(root, home))
    for each in found:
        if isinstance(each, Unopened):
            notify(f"The decisions in {each.path} are left out: {each.detail}.")
    return as_decisions([each for each in found if isinstance(each, WrittenDecision)], mission_slug, date_of)


def as_decisions(
    items: Sequence[WrittenDecision], mission_slug: str, date_of: Callable[[str], datetime]
) -> list[Decision]:
    """Convert the decisions of one home, in order. `date_of` dates a file, for those that give no date."""
    ids, older = _ids(items), _predecessors(items)
    successors: dict[int, int] = {}
    for n, item in enumerate(items):
        for old in older[n]:
            # A proposal replaces nothing yet, unless the older record itself says so.
            if item.status is Status.RESOLVED or items[old].written_status == "superseded":
                successors.setdefault(old, n)
    return [
        _decision(
            item,
            ids[n],
            mission_slug,
            stamp(item.at or date_of(item.path)),
            supersedes=next((ids[old] for old in older[n] if old in successors), None),
            superseded_by=ids[successors[n]] if n in successors else None,
        )
        for n, item in enumerate(items)
    ]


def derived_id(*identity: object) -> str:
    digest = sha256(" ".join(map(str, identity)).encode(errors="replace")).digest()
    return WRITTEN_ID_START + "".join(_DIGITS[byte % 32] for byte in digest[:24])


def lasting_title(title: str) -> str:
    """A title without what is added to end its decision, as in `~~Queue~~ (superseded by D-4)`."""
    ended = r"(?:superseded|deprecated|withdrawn|rejected|reverted|obsolete)\b"
    bare = re.sub(rf"~~|[(\[\u2014] ?{ended}.*|^\W*{ended}\W*", "", title.casefold())
    return " ".join(bare.split())


def _ids(items: Sequence[WrittenDecision]) -> list[str]:
    """Derive each id from where the decision is kept, and from its number or else its title.

    Of two that have these in common, the earlier keeps the plain id, so that adding one changes no other.
    """
    ids: dict[int, str] = {}
    taken: set[str] = set()
    for n in sorted(range(len(items)), key=lambda n: items[n].at or datetime.min.replace(tzinfo=UTC)):
        item = items[n]
        own, title = _identity(item), " ".join(item.question.casefold().split())
        choices = (own, (own, title, item.at), (own, item.path, n))
        ids[n] = next(each for each in map(derived_id, choices) if each not in taken)
        taken.add(ids[n])
    return [ids[n] for n in range(len(items))]


def _identity(item: WrittenDecision) -> str:
    place = lasting_path(item.source, item.path)
    if item.source not in _ONE_TO_A_FILE:
        return f"{place} {item.number or lasting_title(item.question)}"
    # A record's file is named after its title, and so is its folder if it has one to itself.
    folder, name = posixpath.dirname(place), item.name.partition("-")[2]
    if posixpath.basename(folder) == name:
        folder = posixpath.dirname(folder)
    return f"{folder} {item.number or name}"


def _predecessors(items: Sequence[WrittenDecision]) -> list[list[int]]:
    """For each decision, the positions of those that it supersedes. One in its own folder is preferred."""
    named: dict[tuple[str | None, str], int] = {}
    for n, item in enumerate(items):
        for folder in (posixpath.dirname(item.path), None):
            named.setdefault((folder, item.key), n)
            named.setdefault((folder, item.name), n)
    found = (
        [named.get((posixpath.dirname(item.path), key), named.get((None, key), n)) for key in item.supersedes]
        for n, item in enumerate(items)
    )
    return [[old for old in older if old != n] for n, older in enumerate(found)]


def _decision(
    item: WrittenDecision,
    decision_id: str,
    mission_slug: str,
    at: str,
    *,
    supersedes: str | None,
    superseded_by: str | None,
) -> Decision:
    question, answer, key = _text(item.question), _text(item.answer), _text(IMPORT_KEY + item.key)
    if secrets.MASK in question:  # A key is a slug of the question, in which no secret could be recognised.
        key = f"{IMPORT_KEY}masked.{decision_id[-6:].lower()}"
    is_answered = item.status is Status.RESOLVED
    # What was proposed, or no longer holds, is no answer. It is the first option, as in `record --open`.
    options = [*([] if is_answered else [answer]), *map(_text, item.options)]
    return Decision(
        decision_id=decision_id,
        mission_id=None,
        mission_slug=mission_slug,
        origin_flow=Flow.PLAN.value,
        step_id=None,
        slot_key=RECORDED + key,
        input_key=key,
        question=question,
        options=list(dict.fromkeys(filter(None, options))),
        status=item.status,
        final_answer=answer if is_answered else None,
        other_answer=False,
        rationale=_text(item.rationale) or None,
        created_at=at,
        opened_by=None,
        resolved_at=None if item.status is Status.OPEN else stamp(item.closed_at) if item.closed_at else at,
        resolved_by=_text(item.who) or None,
        summary_json=None,
        origin=Origin.RECORDED,
        decided_by=None,
        files=list(map(_text, item.files)),
        tags=list(map(_text, item.tags)),
        due=None,
        evidence=[],
        supersedes=supersedes,
        superseded_by=superseded_by,
        disputed=False,
        rivals=[],
        path=item.path,
        title=question,
        owner=None,
        forbid=[],
        require=[],
        forbid_path=[],
        checked_by=[],
        withdrawn=False,
        ended_because=None,
        source=item.source,
        line=item.line,
        written_status="superseded" if superseded_by else item.written_status,
        imported=False,
        document=None,
    )


def _text(written: str | None) -> str:
    """Mask secrets, and cut a very long text. YAML can also spell half of an emoji, which is no UTF-8."""
    return secrets.mask(written or "")[:_MOST_CHARS].encode(errors="replace").decode()
