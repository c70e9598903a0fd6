"""Reading architecture decision records: Nygard's and adr-tools', MADR, log4brains, and our own export."""

import re
from collections.abc import Iterator
from pathlib import PurePath

import msgspec

from decided.core.model import Status
from decided.core.reports import ImportProblem
from decided.core.text import one_line
from decided.recall.exchange import adr_fields
from decided.recall.exchange.items import Item, parse_time
from decided.recall.exchange.madr import Exact
from decided.recall.exchange.outline import Outline, list_items

_NO_RECORD = (
    r"(?i)readme|_?index|toc|contents|summary|(?:.*[-_. ])?template(?:[-_.](?:bare|minimal|full|short))*"
)
_DECISION = (
    "decision outcome",
    "decision",
    "decisions",
    "outcome",
    "the decision",
    "proposed decision",
    "resolution",
)
_STATUSES = {
    Status.RESOLVED: "accepted approved adopted decided implemented active done final agreed amended",
    # A record "on hold" is not deferred, since it would then fail the gate for want of a marker.
    Status.OPEN: "proposed proposal draft open pending wip rfc under in review discussion on deferred",
    Status.CANCELED: "rejected declined withdrawn abandoned deprecated obsolete canceled cancelled",
}


def is_no_record(path: str, text: str) -> bool:
    """Templates and index pages. A record may still be about templates, as `0007-choose-a-template.md` is."""
    stem = PurePath(path).stem
    exported = "\ndecided:\n" in text[:500]
    return bool(re.fullmatch(_NO_RECORD, stem)) and not re.match(r"0*[1-9]\d*-.+-", stem) and not exported


def read(texts: dict[str, str]) -> Iterator[Item | ImportProblem]:
    """`texts` are by path. A link counts whichever of its two records states it."""
    items: list[Item] = []
    links: list[tuple[Item, bool, str]] = []
    replaced: list[Item] = []
    for path, text in texts.items():
        outline = Outline(text)
        fields = adr_fields.fields(outline)
        for found in (
            _exported(path, outline) if "decided" in outline.front_matter else _written(path, outline, fields)
        ):
            if isinstance(found, ImportProblem):
                yield found
                continue
            items.append(found)
            if found.decision_id is None:
                links += [(found, newer, target) for newer, target in adr_fields.links(outline, fields)]
                replaced += (
                    [found]
                    if re.match(r"(?i)\W*(super.?[sc]ee?ded|replaced)", fields.get("status", ""))
                    else []
                )
    _tell_apart(items)
    _link(items, links)
    successors = {key for item in items if item.status is Status.RESOLVED for key in item.supersedes}
    for item in replaced:
        if item.key not in successors:
            item.status, item.rationale = Status.CANCELED, f"Superseded. It had decided: {item.answer}"
            yield item.problem(
                "It says that it is superseded, but not by an accepted record here. Imported as canceled."
            )
    yield from items


def _written(path: str, outline: Outline, fields: dict[str, str]) -> Iterator[Item | ImportProblem]:
    heading = next((section for section in outline.sections if section.level == 1), None)
    title = heading.title if heading else fields.get("title", "")
    title = re.sub(
        r"(?i)^\[?(?:ADR[ #_-]*\d+\]?[\s.:\u2013\u2014-]*|\d+[.:]\s+|\d+\s+[\u2013\u2014-]\s+|0\d+\s+)",
        "",
        title,
    )
    decision, status = outline.text_under(*_DECISION), _status(fields.get("status", ""))
    if re.fullmatch(r"[{\[<].*[}\]>]", title):
        return
    if not title or not (
        decision or "status" in fields or outline.under("context", "context and problem statement")
    ):
        yield ImportProblem(
            path, 1, "Not imported: an ADR has a title, and a status, a context or a decision."
        )
        return
    answer, reason = _choice(decision or title)
    reason = reason or outline.text_under(
        "rationale", "context", "context and problem statement", "decision drivers"
    )
    considered = outline.under(
        "considered options", "options", "options considered", "alternatives", "alternatives considered"
    )
    options = [text.partition("\n")[0] for section in considered[:1] for _, text in list_items(section.body)]
    day = re.match(
        r"\d{8}(?=-)|\d{4}-\d\d-\d\d", PurePath(path).stem
    )  # log4brains starts names with the date.
    item = Item(
        key=f"adr-{PurePath(path).stem}",
        path=path,
        line=heading.line if heading else 1,
        question=title,
        answer=answer,
        status=status or Status.OPEN,
        at=parse_time(fields.get("date") or (day[0] if day else "")),
        rationale=reason or None,
        options=options
        or [section.title for section in considered[1:] if section.level == considered[0].level + 1],
        tags=[tag.strip() for tag in fields.get("tags", "").split(",") if tag.strip()],
        who=one_line(fields.get("deciders") or fields.get("decision makers") or "", 200) or None,
    )
    if status is None:
        yield item.problem(f"Its status '{one_line(fields['status'], 40)}' is not known. Imported as open.")
    if fields.get("date") and item.at is None:
        yield item.problem(
            f"Its date '{one_line(fields['date'], 40)}' is unclear, and was not used. Write YYYY-MM-DD."
        )
    if item.status is Status.CANCELED:
        item.rationale = f"{one_line(fields['status'], 100).capitalize()}: {answer}\n\n{reason}".strip()
    yield item


def _exported(path: str, outline: Outline) -> Iterator[Item | ImportProblem]:
    try:
        exact = msgspec.convert(outline.front_matter["decided"], Exact)
    except msgspec.ValidationError as error:
        yield ImportProblem(path, 1, f"Not imported: its `decided` front matter is damaged ({error}).")
        return
    yield Item(
        key=f"export-{exact.id}",
        path=path,
        line=1,
        question=exact.question,
        answer=exact.answer,
        status=exact.status,
        at=parse_time(exact.opened),
        closed_at=parse_time(exact.closed or ""),
        rationale=exact.rationale,
        options=exact.options,
        files=exact.files,
        tags=exact.tags,
        who=exact.by,
        supersedes=[f"export-{older}" for older in exact.supersedes],
        decision_id=exact.id,
    )


def _status(written: str) -> Status | None:
    """No status means accepted, and a superseded record was accepted once."""
    word = re.search(r"[a-z]+", written.lower())
    if word is None or word[0].startswith(("super", "replace")):
        return Status.RESOLVED
    return next((status for status, names in _STATUSES.items() if word[0] in names.split()), None)


def _choice(decision: str) -> tuple[str, str]:
    """MADR's `Chosen option: "X", because Y` as an answer and a reason. Other text is all answer."""
    chosen = re.match(
        r"(?is)[*_]*chosen option[*_]*:[*_]*\s*(.+?)(?:,?\s+because\b:?\s*(.*)|\.?\n\n(.*)|\.?\Z)", decision
    )
    if chosen is None:
        return decision, ""
    return chosen[1].strip("* ").strip('"\u201c\u201d') or decision, (chosen[2] or chosen[3] or "").strip()


def _tell_apart(items: list[Item]) -> None:
    """Folders of one tree may each have an `0001-record-decisions.md`."""
    seen = set()
    for item in items:
        if item.key in seen and item.decision_id is None:
            item.key = f"adr-{'-'.join(PurePath(item.path).with_suffix('').parts[-4:])}"
        seen.add(item.key)


def _link(items: list[Item], links: list[tuple[Item, bool, str]]) -> None:
    by_name: dict[tuple[PurePath | None, str], Item] = {}
    for item in items:
        path = PurePath(item.path)
        number = re.match(r"(?i)(?:adr[-_]?)?0*(\d+)", path.stem)
        for name in (path.stem.lower(), *([number[1]] if number else [])):
            by_name.setdefault((path.parent, name), item)
            by_name.setdefault((None, name), item)
    # What a record says of itself comes first, since its first link is its place in a chain.
    for item, newer, target in sorted(links, key=lambda link: link[1]):
        names = target.lower(), re.sub(r"^(?:adr[-_]?)?0*(\d+).*", r"\1", target.lower())
        places = ((folder, name) for name in names for folder in (PurePath(item.path).parent, None))
        other = next((by_name[place] for place in places if place in by_name), None)
        if other is None and not newer:
            item.supersedes.append(f"adr-{target}")  # An earlier import may have it.
        elif other is not None and other is not item:
            (other if newer else item).supersedes.append((item if newer else other).key)
