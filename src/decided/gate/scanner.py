"""Finding a document's live markers, which still ask a question, and the anchors that belong to them."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from enum import Enum
from itertools import accumulate, islice

from msgspec import Struct

from decided.core import ids, limits
from decided.gate import phrase
from decided.gate.phrase import Reading
from decided.gate.spans import Span, Spans

_ANCHOR_START = re.compile(r"<!--\s*+decision[_ -]?id\s*+[:=\uff1a]", re.IGNORECASE)
IGNORE = re.compile(r"<!--\s*+decided\s*+:\s*+ignore\b", re.IGNORECASE)
_OUR_COMMENT = re.compile(r"<!--\s*+(?i:deci)")
_PLACEHOLDER_ID = re.compile(
    r"[<{\[$].*|[\W_X]*|(?:DECISION[_-])?(?:UL)?ID|.*(?:\.\.\.|…)", re.DOTALL | re.IGNORECASE
)
_SHOWN_CHARS = 240
_LONGEST_GAP = 1000
_BLOCK = 2048
"""Line ends are counted in blocks of this many characters, since a list of them all can fill the memory."""
_LONGEST_ID = 200


class Apart(Enum):
    """What separates an anchor from the marker before it. The anchor may then belong to other text."""

    NEAR = "words on the same line, or a blank line"
    FAR = "words and a line break"


class TooManyError(ValueError):
    """The document has more markers and anchors than the limit."""


class Marker(Struct, frozen=True):
    """A live marker. `text` runs from its start through its anchor."""

    line: int
    question: str
    text: str
    source_line: str
    anchor: str | None = None
    anchor_text: str | None = None
    apart: Apart | None = None


class CitedAnchor(Struct, frozen=True):
    """An anchor with no live marker."""

    line: int
    anchor: str
    text: str
    source_line: str


class Scan(Struct, frozen=True):
    markers: list[Marker]
    citations: list[CitedAnchor]


def scan(text: str) -> Scan:
    """Scan a document whose lines end in LF."""
    phrases = list(islice(phrase.occurrences(text), limits.DOCUMENT_MARKERS + 1))
    anchors = sum(1 for _ in islice(_OUR_COMMENT.finditer(text), limits.DOCUMENT_MARKERS + 1))
    if max(len(phrases), anchors) > limits.DOCUMENT_MARKERS:
        raise TooManyError
    return _Scanner(text, phrases).scan() if phrases or anchors else Scan([], [])


def may_have_anchors(text: str) -> bool:
    return _OUR_COMMENT.search(text) is not None


class _Scanner:
    def __init__(self, text: str, phrases: list[Span]) -> None:
        self._text = text
        self._spans = Spans(text)
        blocks = (text.count("\n", at, at + _BLOCK) for at in range(0, len(text), _BLOCK))
        self._lines_before_block = [0, *accumulate(blocks)]
        self._readings = list(self._read_phrases(phrases))

    def scan(self) -> Scan:
        anchors: dict[int, tuple[Span, Apart | None]] = {}
        ignored: set[int] = set()
        loose: list[Span] = []
        for comment in self._spans.comments:
            if IGNORE.match(self._text, *comment):
                if loose and self._gap(loose[-1][1], comment[0]) == "":
                    loose.pop()
                elif (owner := self._owner(comment)) and owner[1] is not Apart.FAR:
                    ignored.add(owner[0])
            elif _ANCHOR_START.match(self._text, *comment) and not self._spans.struck.covers(comment[0]):
                if (owner := self._owner(comment)) and owner[0] not in anchors:
                    anchors[owner[0]] = comment, owner[1]
                else:
                    loose.append(comment)
        markers = []
        for number, reading in enumerate(self._readings):
            anchor, apart = anchors.get(number, (None, None))
            live = reading.question or (anchor and not apart and ids.is_ulid(self._id_in(anchor)))
            if live and number not in ignored and not self._spans.struck.covers(reading.start):
                markers.append(self._marker(reading, anchor, apart))
            elif anchor and number not in ignored and (reading.question or apart):
                loose.append(anchor)
        citations = [self._citation(comment) for comment in sorted(loose)]
        return Scan(markers, [cited for cited in citations if not _PLACEHOLDER_ID.fullmatch(cited.anchor)])

    def _read_phrases(self, phrases: list[Span]) -> Iterator[Reading]:
        found = [span for span in phrases if not self._spans.comments.covers(span[0])]
        starts = [start for start, _ in found] + [len(self._text)] * 3
        covered = 0
        for number, span in enumerate(found):
            if span[0] >= covered:  # A question may itself use the phrase.
                reading = phrase.read(self._text, span, starts[number + 1], starts[number + 3])
                covered = reading.end
                yield reading

    def _owner(self, comment: Span) -> tuple[int, Apart | None] | None:
        """The index of the phrase that this comment follows in its paragraph, and what separates the two."""
        start = comment[0]
        nearest = bisect_left(self._readings, start, key=lambda reading: reading.start) - 1
        for number in range(nearest, max(nearest - 3, -1), -1):
            reading = self._readings[number]
            gap = self._gap(reading.end, start)
            if gap == "":
                after_blank_line = re.search(r"\n[ \t>]*+\n", self._text[reading.end : start])
                return number, Apart.NEAR if after_blank_line and reading.question else None
            same_line = self._line_of(reading.end) == self._line_of(start)
            if not same_line and (
                gap is None or re.search(phrase.BLOCK_START, self._text[reading.end : start])
            ):
                return None
            if not reading.mention:
                return number, Apart.NEAR if same_line else Apart.FAR
        return None

    def _gap(self, start: int, end: int) -> str | None:
        """The words between two places, without comments and punctuation. None if they are far apart."""
        if end - start > _LONGEST_GAP:
            return None
        return re.sub(r"<!--[^<>]*+>", "", self._text[start:end]).strip(" \t\n>.,;:|)*_`\u00a0")

    def _marker(self, reading: Reading, anchor: Span | None, apart: Apart | None) -> Marker:
        line, source = self._place(reading.start)
        question = reading.question or source
        if anchor is None:
            return Marker(line, question, self._text[reading.start : reading.end], source)
        # Prose between a marker and its anchor is not the marker's, and no fix may replace it.
        between = self._text[reading.end : anchor[0]]
        text = self._text[reading.start : reading.end if between.strip(" \t\n>") else anchor[1]]
        return Marker(
            line, question, text, source, self._id_in(anchor), self._text[anchor[0] : anchor[1]], apart
        )

    def _citation(self, comment: Span) -> CitedAnchor:
        line, source = self._place(comment[0])
        return CitedAnchor(line, self._id_in(comment), self._text[comment[0] : comment[1]], source)

    def _id_in(self, anchor: Span) -> str:
        opening = _ANCHOR_START.match(self._text, *anchor)
        assert opening is not None
        written = self._text[opening.end() : anchor[1] - len("-->")][:_LONGEST_ID].strip().strip("`'\"")
        first_word = ids.bare(re.split(r"[\s,;]", written)[0])
        return first_word if ids.is_ulid(first_word) else written

    def _line_of(self, at: int) -> int:
        block = at // _BLOCK
        return 1 + self._lines_before_block[block] + self._text.count("\n", block * _BLOCK, at)

    def _place(self, at: int) -> tuple[int, str]:
        """The line's number, and as much of it around `at` as fits a message."""
        line, first, last = self._line_of(at), max(0, at - _SHOWN_CHARS - 1), at + _SHOWN_CHARS + 1
        line_start = self._text.rfind("\n", first, at) + 1 or first
        line_end = at + len(self._text[at:last].partition("\n")[0])
        start = max(line_start, min(at - 60, line_end - _SHOWN_CHARS))
        end = min(line_end, start + _SHOWN_CHARS)
        before, after = "…" if start > line_start else "", "…" if end < line_end else ""
        return line, before + self._text[start:end].strip() + after
