"""Showing a decision once, though the ledger and several documents may each have it.

A decision that was imported is shown as the ledger's, with the words and the status that its document has
now. See ADR/0021-one-catalogue.md.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from typing import Generic, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from decided.catalogue.decisions import derived_id, lasting_title
from decided.catalogue.locations import READER_NAMES
from decided.catalogue.written import number_in
from decided.core.decision import Decision
from decided.core.ids import WRITTEN_ID_START
from decided.core.model import IMPORT_KEY, Status

_Key = TypeVar("_Key")
_EXPORTED = f"{IMPORT_KEY}export-"
_FEWEST_TELLING_WORDS, _FEWEST_IN_A_STATEMENT = 6, 3
"""An answer of this length is the same decision under any heading. `Use Postgres` need not be.

Fewer words are enough if one of the two is a statement, with no heading of its own.
"""


class Reconciled(Struct, Generic[_Key]):
    """How some decisions are to be shown. One that is in neither mapping is shown as it was read."""

    changed: dict[_Key, Decision]
    same_as: dict[_Key, _Key]
    """Each copy that is not shown, with the decision that is shown in its place."""
    imported: set[_Key]
    """The copies from which the decision in their place was imported."""


def fingerprints(decision: Decision) -> set[str]:
    """Return some texts, of which any two copies of a decision have at least one in common."""
    found = {decision.decision_id.upper(), *_texts(decision)}
    if exported := not decision.in_ledger and _exported_id(decision):
        found.add(exported)
    if decision.document_path:
        found.update(
            f"{decision.document_path} {text}" for text in (_said(decision), _subject(decision.title))
        )
    return found | _names_in_its_source(decision)


def reconciled(decisions: Mapping[_Key, Decision]) -> Reconciled[_Key]:
    """Find the copies among decisions of the ledger and of documents."""
    ledger = {key: each for key, each in decisions.items() if each.in_ledger}
    written = {key: each for key, each in decisions.items() if not each.in_ledger}
    same_as = _imported_as(ledger, written)
    imported = set(same_as)
    changed = {
        key: replace(entry, written_status="removed")
        for key, entry in ledger.items()
        if entry.document and entry.current
    } | {entry: in_step(ledger[entry], written[key]) for key, entry in same_as.items()}
    ids = {each.decision_id.upper(): key for key, each in ledger.items()}
    shown: dict[tuple[str, str], list[_Key]] = defaultdict(list)
    for key, entry in ledger.items():
        if not entry.imported:
            for text in product({"", entry.mission_slug}, _texts(entry)):
                shown[text].append(key)
    for key in sorted(written, key=lambda key: (key not in same_as, *_precedence(written[key]))):
        own = written[key]
        texts = [(own.mission_slug, text) for text in _texts(own)]
        earlier = (other for text in texts for other in shown[text] if _repeats(own, decisions[other]))
        original = ids.get(_exported_id(own), next(earlier, None))
        if original is not None and key not in same_as:
            same_as[key] = same_as.get(original, original)
        for text in texts:
            shown[text].append(key)
        if key not in same_as and own.decision_id in ids:  # It has the old number of an imported decision.
            changed[key] = replace(own, decision_id=derived_id(own.decision_id, own.question))
    return Reconciled(changed, same_as, imported)


def shown_once(decisions: Iterable[Decision]) -> list[Decision]:
    """The decisions as they are shown: without the copies, and each imported one in step."""
    numbered = dict(enumerate(decisions))
    found = reconciled(numbered)
    return [found.changed.get(n, each) for n, each in numbered.items() if n not in found.same_as]


def in_step(entry: Decision, written: Decision) -> Decision:
    """An imported decision as its document has it now, unless a verb has since ended or answered it."""
    entry = replace(entry, document=written.place)
    is_answered_here = written.status is Status.OPEN and entry.resolved_at not in (None, entry.created_at)
    if not entry.current or entry.disputed or is_answered_here:
        return entry
    return replace(
        entry,
        question=written.question,
        title=written.title,
        options=written.options,
        status=written.status,
        written_status=written.written_status,
        final_answer=written.final_answer,
        rationale=written.rationale or entry.rationale,
        resolved_at=entry.resolved_at if entry.status is written.status else written.resolved_at,
        files=list(dict.fromkeys(entry.files + written.files)),
        supersedes=entry.supersedes or written.supersedes,
        superseded_by=written.superseded_by,
    )


def wording(decision: Decision) -> str:
    """Its title and its answer, without numbering, case, emphasis or wrapping."""
    return f"{_subject(decision.title)}\n{_said(decision)}"


def _imported_as(ledger: Mapping[_Key, Decision], written: Mapping[_Key, Decision]) -> dict[_Key, _Key]:
    """Pair documents' decisions with the entries that they were imported as, the most alike first."""
    entries: dict[str, list[_Key]] = defaultdict(list)
    for key, entry in ledger.items():
        for each in fingerprints(entry) if entry.imported else ():
            entries[each].append(key)
    candidates = [
        (likeness, key, entry)
        for key, own in (written.items() if entries else ())
        for entry in dict.fromkeys(e for each in sorted(fingerprints(own)) for e in entries.get(each, ()))
        if (likeness := _likeness(ledger[entry], own))
    ]
    pairs: dict[_Key, _Key] = {}
    taken: set[_Key] = set()
    for _, key, paired in sorted(candidates, key=lambda each: each[0], reverse=True):
        if key not in pairs and paired not in taken:
            pairs[key] = paired
            taken.add(paired)
    return pairs


def _likeness(entry: Decision, written: Decision) -> tuple[int, bool, bool, int] | None:
    """Return a rank for how likely the entry was imported from this decision, or None if it was not.

    Two services may each have an ADR 1 called Database. So a name alone counts only with the same date, or
    for an entry whose id does not say where it came from.
    """
    same_id, same_answer = entry.decision_id == written.decision_id, _said(entry) == _said(written)
    same_words = same_answer + (_subject(entry.question) == _subject(written.question))
    is_in_its_place = entry.document == written.path or (same_answer and _is_telling(_said(entry)))
    names = len(_names_in_its_source(entry) & _names_in_its_source(written))
    name_counts = not entry.decision_id.startswith(WRITTEN_ID_START) or entry.created_at == written.created_at
    if same_id or same_words + is_in_its_place > 1 or (names and name_counts):
        return same_id + same_words, same_answer, same_id, names
    return None


def _repeats(written: Decision, earlier: Decision) -> bool:
    """Whether a decision with the same answer as an earlier one is that decision again."""
    is_alike = wording(written) == wording(earlier) or _is_a_statement(written) or _is_a_statement(earlier)
    if not (is_alike or _is_telling(_said(written))):
        return False
    if earlier.in_ledger:
        return True
    if written.source != earlier.source:
        return written.state == earlier.state or not earlier.current
    facts = [(each.state, each.title, each.rationale, each.files) for each in (written, earlier)]
    return written.path != earlier.path and facts[0] == facts[1]


def _precedence(written: Decision) -> tuple[int, str, int | None]:
    return READER_NAMES.index(written.source), written.path, written.line


def _names_in_its_source(decision: Decision) -> set[str]:
    """The key that `import` gives a decision. An ADR is also known by its file's name, or by its number."""
    if decision.in_ledger and not decision.imported:
        return set()
    key = decision.input_key.removeprefix(IMPORT_KEY)
    return {key, *(_names_of_an_adr(key.rpartition(".")[0], decision) if key.startswith("adr-") else ())}


def _names_of_an_adr(name: str, decision: Decision) -> Iterator[str]:
    yield name
    if number := number_in(name.removeprefix("adr-")):
        yield from (f"{number} {text}" for text in (_plain(decision.question), _said(decision)) if text)


def _exported_id(written: Decision) -> str:
    """The id that it has in the ledger that exported it, if one did."""
    name = written.input_key.rpartition(".")[0]
    return name.removeprefix(_EXPORTED).upper() if name.startswith(_EXPORTED) else ""


def _texts(decision: Decision) -> list[str]:
    """Its wording, and its answer alone if that may identify it."""
    may_count = decision.is_markdown or _is_a_statement(decision)
    answer = _said(decision)
    return [
        wording(decision),
        *([answer] if may_count and _is_telling(answer, _FEWEST_IN_A_STATEMENT) else []),
    ]


def _is_telling(answer: str, fewest_words: int = _FEWEST_TELLING_WORDS) -> bool:
    return answer.count(" ") + 1 >= fewest_words


def _is_a_statement(decision: Decision) -> bool:
    return _plain(decision.title) == _said(decision)


def _said(decision: Decision) -> str:
    """The answer, or what a document proposed or once decided."""
    unanswered = decision.options[0] if decision.options and decision.is_markdown else ""
    return _plain(decision.final_answer or unanswered)


def _subject(title: str) -> str:
    """A title without its status, or a label such as `R1`, which changes when a page is renumbered."""
    return re.sub(r"^[a-z]{1,3}-?\d+\W+", "", _plain(lasting_title(title)))


def _plain(text: str) -> str:
    return " ".join(text.casefold().replace("*", "").replace("`", "").split()).rstrip(".")
