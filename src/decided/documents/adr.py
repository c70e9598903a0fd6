"""Reading architecture decision records: Nygard's and adr-tools', MADR, log4brains, and our own export."""

import posixpath
import re
from collections.abc import Iterator
from pathlib import PurePath

from decided.core.model import Status
from decided.core.text import one_line
from decided.documents import adr_fields, madr
from decided.documents.outline import Outline, list_items
from decided.documents.written import ImportProblem, WrittenDecision, number_in, parse_time

_INDEXES = ("readme", "index", "_index", "toc", "contents", "summary")
_NUMBERED_TITLE = (
    r"(?i)^\[?(?:ADR[ #_-]*\d+\]?[\s.:\u2013\u2014-]*|\d+[.:]\s+|\d+\s+[\u2013\u2014-]\s+|0\d+\s+)"
)
_PLACEHOLDER_TITLE = r"\{[^{}]*\}|\[[^\[\]]*\]|<[^<>]*>|(?:NUMBER|N+|X+)\W+TITLE"
_DECISION = r"decision outcome|(?:the |proposed |final )?decisions?(?: and \w+| made)?|outcome|resolution"
_CONTEXT = "rationale", "context", "context and problem statement", "decision drivers"
_OPTIONS = "considered options", "options", "options considered", "alternatives", "alternatives considered"


def read(texts: dict[str, str]) -> Iterator[WrittenDecision | ImportProblem]:
    """`texts` are by path. A link counts whichever of its two records states it."""
    items: list[WrittenDecision] = []
    links: list[tuple[WrittenDecision, bool, str]] = []
    replaced: list[WrittenDecision] = []
    for path, text in texts.items():
        outline = Outline(text)
        if isinstance(outline.front_matter.get("decided"), dict):
            yield madr.read(path, outline.front_matter["decided"])
        elif not _is_index_or_template(PurePath(path)):
            fields = adr_fields.fields(outline)
            for found in _written(path, outline, fields):
                if isinstance(found, ImportProblem):
                    yield found
                    continue
                items.append(found)
                links += [(found, newer, target) for newer, target in adr_fields.links(outline, fields)]
                replaced += [found] if adr_fields.says_superseded(fields.get("status", "")) else []
    _link(items, links)
    successors = {key for item in items for key in item.supersedes}
    for item in (item for item in replaced if item.key not in successors):
        item.status, item.rationale = Status.CANCELED, f"Superseded. It had decided: {item.answer}"
        yield item.problem("It says that it is superseded, but not by a record here. Imported as canceled.")
    yield from items


def _stem(path: PurePath) -> str:
    """A record may have a numbered folder to itself."""
    own_folder = path.stem.lower() in _INDEXES and number_in(path.parent.name)
    return path.parent.name if own_folder else path.stem


def _is_index_or_template(path: PurePath) -> bool:
    """A numbered record may well be about templates."""
    stem = _stem(path).lower()
    words = re.findall("[a-z]+", f"{stem} {path.parent.name.lower()}")
    about_templates = number_in(stem) and len(set(re.findall("[a-z]+", stem)) - {"adr", "template"}) > 0
    return stem in _INDEXES or (not {"template", "templates"}.isdisjoint(words) and not about_templates)


def _written(
    path: str, outline: Outline, fields: dict[str, str]
) -> Iterator[WrittenDecision | ImportProblem]:
    heading = next((section for section in outline.sections if section.level == 1), None)
    title = (
        heading.title if heading and "decision record" not in heading.name[-16:] else fields.get("title", "")
    )
    title = re.sub(_NUMBERED_TITLE, "", title.partition("\n")[0] or (heading.title if heading else ""))
    if re.fullmatch(_PLACEHOLDER_TITLE, title):
        return
    decided = [section.name for section in outline.sections[1:] if re.fullmatch(_DECISION, section.name)][:1]
    if not title or not (decided or "status" in fields or outline.under(*_CONTEXT)):
        yield ImportProblem(
            path, 1, "Not imported: an ADR has a title, and a status, a context or a decision."
        )
        return
    answer, reason = _choice(outline, decided)
    reason, stem = reason or outline.text_under(*_CONTEXT), _stem(PurePath(path))
    status = adr_fields.status(fields.get("status", ""))
    day = re.match(r"\d{8}(?=-)|\d{4}-\d\d-\d\d", stem)  # log4brains starts names with the date.
    item = WrittenDecision(
        name=f"adr-{stem}",
        path=path,
        line=heading.line if heading else 1,
        question=title,
        answer=answer or title,
        status=status or Status.OPEN,
        at=parse_time(fields.get("date") or (day[0] if day else "")),
        rationale=reason or None,
        options=_options(outline),
        tags=[tag.strip() for tag in fields.get("tags", "").split(",") if tag.strip()],
        who=one_line(fields.get("deciders") or fields.get("decision makers") or "", 200) or None,
    )
    if status is None:
        yield item.problem(f"Its status '{one_line(fields['status'], 40)}' is not known. Imported as open.")
    if fields.get("date") and item.at is None:
        yield item.problem(f"Its date '{one_line(fields['date'], 40)}' is unclear. Write it as YYYY-MM-DD.")
    if status is Status.CANCELED:
        item.rationale = f"{one_line(fields['status'], 100)}: {item.answer}\n\n{reason}".strip()
    yield item


def _choice(outline: Outline, names: list[str]) -> tuple[str, str]:
    """MADR's `Chosen option: "X", because Y` as an answer and a reason. Other text is all answer."""
    own = "".join(section.body.strip() for section in outline.under(*names)[:1])
    chosen = re.match(
        r"(?is)[*_]*chosen option[*_]*:[*_]*\s*(.+?)(?:,?\s+because\b:?\s*(.*)|\.?\n\n(.*)|\.?\Z)", own
    )
    if chosen is None:
        return outline.text_under(*names), ""
    return chosen[1].strip("* ").strip('"\u201c\u201d'), (chosen[2] or chosen[3] or "").strip()


def _options(outline: Outline) -> list[str]:
    """A list, a table's first column, or the headings below."""
    if not (sections := outline.under(*_OPTIONS)):
        return []
    first, *deeper = sections
    listed = [text.partition("\n")[0] for _, text in list_items(first.body)]
    headed = [section.title for section in deeper if section.level == first.level + 1]
    return listed or [row[0] for row in adr_fields.table_rows(first.body)[1:]] or headed


def _link(items: list[WrittenDecision], links: list[tuple[WrittenDecision, bool, str]]) -> None:
    by_path = {posixpath.normpath(item.path): item for item in items}
    by_name: dict[tuple[PurePath | None, str | int | None], WrittenDecision] = {}
    for item in items:
        for name in (stem := _stem(PurePath(item.path)).lower(), number_in(stem)):
            by_name.setdefault((PurePath(item.path).parent, name), item)
            by_name.setdefault((None, name), item)
    # What a record says of itself comes first, since its first link is its place in a chain.
    for item, newer, target in sorted(links, key=lambda link: link[1]):
        folder, stem = PurePath(item.path).parent, _stem(PurePath(target))
        places = [(where, name) for name in (stem.lower(), number_in(stem) or "") for where in (folder, None)]
        other = by_path.get(posixpath.normpath(f"{folder.as_posix()}/{target}"))
        other = other or next((by_name[place] for place in places if place in by_name), None)
        if other is None and not newer:
            item.supersedes.append(f"adr-{stem}")  # An earlier import may have it.
        elif other is not None and other is not item:
            (other if newer else item).supersedes.append((item if newer else other).key)
