"""Finding a document's live markers, and the anchors that belong to them."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate

from msgspec import Struct

from decided.core import ids
from decided.gate import phrase
from decided.gate.phrase import Reading
from decided.gate.spans import Span, Spans

_ANCHOR_START = re.compile(r"<!--\s*+decision[_ -]?id\s*+[:=\uff1a]", re.IGNORECASE)
_IGNORE = re.compile(r"<!--\s*+decided\s*+:\s*+ignore\b", re.IGNORECASE)
_PLACEHOLDER_ID = re.compile(
    r"[<{\[$].*|[\W_X]*|(?:DECISION[_-])?(?:UL)?ID|.*(?:\.\.\.|…)", re.DOTALL | re.IGNORECASE
)
_SHOWN_CHARS = 240
_LONGEST_ID = 200


class Marker(Struct, frozen=True):
    """A live marker. `text` runs from its start through its anchor."""

    line: int
    question: str
    text: str
    source_line: str
    anchor: str | None = None
    anchor_text: str | None = None


class Citation(Struct, frozen=True):
    """An anchor with no live marker."""

    line: int
    anchor: str
    text: str
    source_line: str


class Scan(Struct, frozen=True):
    markers: list[Marker]
    citations: list[Citation]


def scan(text: str) -> Scan:
    """Scan a document whose lines end in LF."""
    lowered = text.lower()
    if "clarification" not in lowered and not ("<!--" in text and _ANCHOR_START.search(text)):
        return Scan([], [])
    return _Scanner(text).scan()


class _Scanner:
    def __init__(self, text: str) -> None:
        self._text = text
        self._spans = Spans(text)
        self._line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
        self._readings = list(self._read_phrases())

    def scan(self) -> Scan:
        anchors: dict[int, Span] = {}
        ignored: set[int] = set()
        loose: list[Span] = []
        for comment in self._spans.comments:
            if _IGNORE.match(self._text, *comment):
                ignored.add(self._owner(comment))
            elif _ANCHOR_START.match(self._text, *comment) and not self._spans.in_struck(comment[0]):
                owner = self._owner(comment)
                if owner < 0 or anchors.setdefault(owner, comment) != comment:
                    loose.append(comment)
        markers = []
        for number, reading in enumerate(self._readings):
            anchor = anchors.get(number)
            live = reading.question or (anchor and ids.is_ulid(self._id_in(anchor)))
            if number in ignored:
                continue
            if live and not self._spans.in_struck(reading.start):
                markers.append(self._marker(reading, anchor))
            elif anchor and reading.question:
                loose.append(anchor)
        citations = [self._citation(comment) for comment in sorted(loose)]
        return Scan(markers, [cited for cited in citations if not _PLACEHOLDER_ID.fullmatch(cited.anchor)])

    def _read_phrases(self) -> Iterator[Reading]:
        found = [
            match for match in phrase.PHRASE.finditer(self._text) if not self._spans.in_comment(match.start())
        ]
        starts = [match.start() for match in found] + [len(self._text)] * 3
        covered = 0
        for number, match in enumerate(found):
            if match.start() >= covered:  # A question may itself use the phrase.
                reading = phrase.read(self._text, match, starts[number + 1], starts[number + 3])
                covered = reading.end
                yield reading

    def _owner(self, comment: Span) -> int:
        """The number of the reading that a comment follows, on its line or alone on the next; else -1."""
        start, end = comment
        line = self._line_of(start)
        line_start, line_end = self._line_starts[line - 1], self._line_starts[line] - 1
        short = start - line_start < _SHOWN_CHARS and line_end - end < _SHOWN_CHARS
        alone = short and not (self._text[line_start:start] + self._text[end:line_end]).strip(" \t>")
        nearest = bisect_left(self._readings, start, key=lambda reading: reading.start) - 1
        for number in range(nearest, max(nearest - 3, -1), -1):
            reading = self._readings[number]
            if self._line_of(reading.end) < line - alone:
                break
            adjacent = start - reading.end < 20 and not self._text[reading.end : start].strip(" \t\n>.:|")
            if adjacent or not reading.mention:
                return number
        return -1

    def _marker(self, reading: Reading, anchor: Span | None) -> Marker:
        line, source = self._place(reading.start)
        question = reading.question or source
        if anchor is None:
            return Marker(line, question, self._text[reading.start : reading.end], source)
        # Prose between a marker and its anchor is not the marker's, and no fix may replace it.
        between = self._text[reading.end : anchor[0]]
        text = self._text[reading.start : reading.end if between.strip(" \t\n>") else anchor[1]]
        return Marker(line, question, text, source, self._id_in(anchor), self._text[anchor[0] : anchor[1]])

    def _citation(self, comment: Span) -> Citation:
        line, source = self._place(comment[0])
        return Citation(line, self._id_in(comment), self._text[comment[0] : comment[1]], source)

    def _id_in(self, anchor: Span) -> str:
        opening = _ANCHOR_START.match(self._text, *anchor)
        assert opening is not None
        written = self._text[opening.end() : anchor[1] - len("-->")][:_LONGEST_ID].strip().strip("`'\"")
        first_word = ids.bare(re.split(r"[\s,;]", written)[0])
        return first_word if ids.is_ulid(first_word) else written

    def _line_of(self, at: int) -> int:
        return bisect_right(self._line_starts, at)

    def _place(self, at: int) -> tuple[int, str]:
        """The line's number, and as much of it around `at` as fits a message."""
        line = self._line_of(at)
        line_start, line_end = self._line_starts[line - 1], self._line_starts[line] - 1
        start = max(line_start, min(at - 60, line_end - _SHOWN_CHARS))
        end = min(line_end, start + _SHOWN_CHARS)
        return line, "…" * (start > line_start) + self._text[start:end].strip() + "…" * (end < line_end)
