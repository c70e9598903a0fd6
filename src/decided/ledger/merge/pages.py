"""Merging a decision's Markdown page: the further side's page, with what the other side added to it."""

from collections import Counter
from datetime import UTC, datetime

import msgspec

from decided.core.model import Details
from decided.ledger import page_reader, page_writer
from decided.ledger.merge.values import merge_objects


def merge(base: str, ours: str, theirs: str) -> str:
    """Both sides must be pages, with their bullets."""
    winner, loser = sorted((ours, theirs), key=_precedence)
    old, kept, other = (page_reader.sections(text) for text in (base, winner, loser))
    state = _state(loser)
    for heading, body in other.items():
        if added := _added(body, kept.get(heading, ""), old.get(heading, "")):
            if heading in (page_reader.ANSWER, page_reader.RATIONALE) and state not in (
                _state(winner),
                _state(base),
            ):
                added = f"_On a merged branch, where it was {state[0]}:_\n\n{added}"
            before = kept.get(heading, "").rstrip("\n")
            gap = "\n" if heading == page_reader.CHANGES and added.startswith("- `") else "\n\n"
            kept[heading] = f"{before}{gap}{added}\n"
    merged = "\n".join(f"{heading}\n{body}" if heading else body for heading, body in kept.items())
    shown = (msgspec.to_builtins(page_reader.details(text)) for text in (base, ours, theirs))
    lists_joined = merge_objects(
        *({k: list(v) if isinstance(v, tuple) else v for k, v in d.items() if v} for d in shown)
    )
    return page_writer.with_details(merged, msgspec.convert(lists_joined, Details))


def _state(text: str) -> tuple[str | None, datetime | None]:
    shown = page_reader.facts(text)
    return shown.status, shown.resolved_at


def _precedence(text: str) -> tuple[int, datetime, str]:
    return (
        -page_reader.progress(text),
        page_reader.facts(text).resolved_at or datetime.max.replace(tzinfo=UTC),
        text,
    )


def _added(body: str, kept: str, old: str) -> str:
    """The paragraphs of a section that hold a line which neither the winner nor the base has."""
    known = Counter(kept.split("\n")) | Counter(old.split("\n"))
    whole_before = set(kept.strip("\n").split("\n\n")) | set(old.strip("\n").split("\n\n"))
    added = []
    for paragraph in body.strip("\n").split("\n\n"):
        lines = [
            line
            for line in paragraph.split("\n")
            if line != page_reader.NONE and not page_reader.bullet(line)
        ]
        lines = [line for line in lines if not (known[line] and line.startswith("- `"))]
        if paragraph not in whole_before and not Counter(filter(None, lines)) <= known:
            added.append("\n".join(lines).strip("\n"))
    return "\n\n".join(added)
