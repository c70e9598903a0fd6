"""Reading agent-decision-log's `decisions.txt`."""

import re
from collections.abc import Iterator

from decided.catalogue.reader import Found, Reader, SourceFile
from decided.catalogue.written import ImportProblem, WrittenDecision, parse_time
from decided.core.model import Status
from decided.core.text import one_line

# The time must start with a digit if indented, since the log's own instructions show an indented example.
_HEAD = re.compile(r"(?im)^(?:\[|[ \t]++\[(?=\d))([^\]\n]{0,60})\]\s*+DECISION[ \t]*+:(.*)")
_FIELD = re.compile(r"(?i)\s*+(REASON|FILE|SUPER[SC]EDE|STATUS)S?\s*+:(.*)")
_FIELD_NAMES = {"RE": "REASON", "FI": "FILES", "SU": "SUPERSEDES", "ST": "STATUS"}
_STATUSES = {"LOCKED": Status.RESOLVED, "REVISED": Status.RESOLVED, "OPEN": Status.OPEN}


def _recognises(file: SourceFile) -> bool:
    return (file.was_named or not file.is_marked_up) and _HEAD.search(file.text) is not None


def _read(files: list[SourceFile]) -> Iterator[Found]:
    for file in files:
        yield from _read_log(file.path, file.text)


def _read_log(path: str, text: str) -> Iterator[Found]:
    for line, written_time, fields in _entries(text):
        if written_time is None:
            yield ImportProblem(
                path, line, "This is not in an entry, which starts `[YYYY-MM-DD HH:MM] DECISION:`."
            )
            continue
        at, word = parse_time(written_time), re.match(r"\W*(\w*)", fields.get("STATUS", "LOCKED"))
        status = _STATUSES.get(word[1].upper() if word else "")
        if at is None or status is None:
            what = (
                f"time '{written_time}' is not YYYY-MM-DD HH:MM"
                if at is None
                else f"status '{one_line(fields['STATUS'], 40)}' is not LOCKED, OPEN or REVISED"
            )
            yield ImportProblem(path, line, f"Not imported: its {what}.")
            continue
        if word and word[1].upper() == "REVISED" and not fields.get("SUPERSEDES"):
            yield ImportProblem(path, line, "It is REVISED but has no SUPERSEDES. Imported without a link.")
        yield WrittenDecision(
            name=_name(written_time),
            source="log",
            path=path,
            line=line,
            question=fields["DECISION"],
            answer=fields["DECISION"],
            status=status,
            at=at,
            rationale=fields.get("REASON"),
            options=[fields["DECISION"]] if status is Status.OPEN else [],
            files=[
                name for name in _listed(fields.get("FILES", "")) if name.lower() not in ("-", "none", "n/a")
            ],
            supersedes=list(map(_name, _listed(fields.get("SUPERSEDES", "")))),
        )


def _entries(text: str) -> Iterator[tuple[int, str | None, dict[str, str]]]:
    """Yield each entry's line, time and fields. The time is None for a malformed start of an entry."""
    entries: list[tuple[int, str | None, dict[str, list[str]]]] = []
    fields: dict[str, list[str]] | None = None
    value: list[str] | None = None
    for number, line in enumerate(text.split("\n"), 1):
        field = _FIELD.fullmatch(line)
        if head := _HEAD.match(line):
            fields = {"DECISION": (value := [head[2]])}
            entries.append((number, head[1], fields))
        elif field and fields is not None and (name := _FIELD_NAMES[field[1][:2].upper()]) not in fields:
            fields[name] = [field[2]]
            value = None if name == "STATUS" else fields[name]
        elif re.match(r"(?i)\[\d{4}|[^#\s][^:]{0,30}(?::\d\d\]?)? ?DECISION:", line):
            fields = value = None
            entries.append((number, None, {}))
        elif re.match(r"#|={3}|-{3}|\s*\[.*\] DECISION:", line):
            fields = value = None
        elif value is not None:  # A value may wrap in any way until the status, which ends an entry.
            value.append(line)
    for number, written_time, parts in entries:
        yield (
            number,
            written_time,
            {name: " ".join(filter(None, map(str.strip, lines))) for name, lines in parts.items()},
        )


def _name(written_time: str) -> str:
    at = parse_time(written_time)
    return f"log-{at:%Y%m%d-%H%M%S}" if at else one_line(written_time, 60)


def _listed(value: str) -> list[str]:
    return [part.strip() for part in re.split("[,;]", value) if part.strip()]


READER = Reader("agent-decision-log's decisions.txt", ("decisions.txt",), _recognises, _read)
