"""Finding a document's live markers, which still ask a question, and the anchors that belong to them.

The scan is one pass, so the time is linear. A comment or strike-through that is never closed hides nothing,
because a gate that missed a question over a typo would be worse than one that saw too many.
"""

import heapq
import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from enum import Enum
from itertools import accumulate, islice
from typing import TYPE_CHECKING

from msgspec import Struct

from decided.core import ids, limits

if TYPE_CHECKING:
    from decided.gate.phrase import Reading

# Outside brackets, NEEDS_CLARIFICATION is a name in code.
_ENGLISH = re.compile(rb"needs(?:[\s>?]{1,20}+|(?<=\[needs)[_-])clarification")
# The phrase in translations of Spec Kit's templates. These are everyday words, so only brackets count.
_TRANSLATED = re.compile(
    r"(?i)[\[\uff3b\u3010][*_ ]{0,3}+("
    r"(?:需要?|待)(?:澄清|釐清|厘清|明确|明確|确认|確認)|要(?:確認|明確化)"
    r"|(?:確認|明確化)が必要|(?:명확화|확인) ?필요"
    r"|(?:necesita|requiere)\s++aclaraci[oó]n|precisa(?:\s++de)?\s++(?:esclarecimento|clarifica[cç][aã]o)"
    r"|clarifica[cç][aã]o\s++necess[aá]ria"
    r"|(?:besoin\s++de|n[ée]cessite(?:\s++une)?)\s++clarification|[àa]\s++clarifier"
    r"|kl[äa]rung\s++(?:erforderlich|n[öo]tig)"
    r"|требует(?:ся)?\s++уточнени[ея]"
    r")(?=[*_ ]{0,3}+[-:\uff1a\u2013\u2014\]\uff3d\u3011])"
)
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
Span = tuple[int, int]
# Lines with none of these openers, which are most lines, are skipped.
_OPENER = re.compile(r"<!--|~~|```|<del>|<s>|<strike>")
_TOKEN = re.compile(
    r"(?P<fence>^[ \t>]*+(?:`{3,}+[^`\n]*+$|~{3,}+))"
    r"|(?P<open><!--)|(?P<close>-->)|(?P<ticks>`++)"
    r"|(?P<strike>~~|</?(?:del|s|strike)>)"
    r"|(?P<blank>\n(?:[ \t>]*+\n)++)|(?P<block>\n(?=[ \t]*+(?:[-*+|#]++|\d++[.)]) ))|(?P<newline>\n)",
    re.MULTILINE,
)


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
    phrases = list(islice(_phrases_in(text), limits.DOCUMENT_MARKERS + 1))
    anchors = sum(1 for _ in islice(_OUR_COMMENT.finditer(text), limits.DOCUMENT_MARKERS + 1))
    if max(len(phrases), anchors) > limits.DOCUMENT_MARKERS:
        raise TooManyError
    return _Scanner(text, phrases).scan() if phrases or anchors else Scan([], [])


def may_have_anchors(text: str) -> bool:
    return _OUR_COMMENT.search(text) is not None


def _phrases_in(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each occurrence of the phrase, in order."""
    # Lower-casing an ASCII copy keeps every position, and takes a twelfth of the memory that the text could.
    # In the copy a no-break space, like any other character beyond ASCII, is a question mark.
    english = (found.span() for found in _ENGLISH.finditer(text.encode("ascii", "replace").lower()))
    spaced = (
        span for span in english if not text[span[0] + 5 : span[1] - 13].strip().strip(" \t\n>_-\u00a0")
    )
    return heapq.merge(spaced, (found.span(1) for found in _TRANSLATED.finditer(text)))


class _Scanner:
    def __init__(self, text: str, phrases: list[Span]) -> None:
        self._text = text
        self._spans = _Spans(text)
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

    def _read_phrases(self, phrases: list[Span]) -> Iterator["Reading"]:
        from decided.gate import phrase  # Its patterns take a tenth of a small `verify` to compile.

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
            if not same_line and (gap is None or reading.block_ends_before(self._text, start)):
                return None
            if not reading.mention:
                return number, Apart.NEAR if same_line else Apart.FAR
        return None

    def _gap(self, start: int, end: int) -> str | None:
        """Return the words between two offsets, without comments and punctuation, or None if far apart."""
        if end - start > _LONGEST_GAP:
            return None
        return re.sub(r"<!--[^<>]*+>", "", self._text[start:end]).strip(" \t\n>.,;:|)*_`\u00a0")

    def _marker(self, reading: "Reading", anchor: Span | None, apart: Apart | None) -> Marker:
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
        """Return the line's number, and as much of the line around `at` as fits a message."""
        line, first, last = self._line_of(at), max(0, at - _SHOWN_CHARS - 1), at + _SHOWN_CHARS + 1
        line_start = self._text.rfind("\n", first, at) + 1 or first
        line_end = at + len(self._text[at:last].partition("\n")[0])
        start = max(line_start, min(at - 60, line_end - _SHOWN_CHARS))
        end = min(line_end, start + _SHOWN_CHARS)
        before, after = "…" if start > line_start else "", "…" if end < line_end else ""
        return line, before + self._text[start:end].strip() + after


class _SpanList:
    """An ordered list of spans, packed into arrays because the largest document can hold millions."""

    def __init__(self) -> None:
        self._starts, self._ends = array("I"), array("I")

    def add(self, start: int, end: int) -> None:
        """Add a span, absorbing any that began inside it."""
        while self._starts and self._starts[-1] > start:
            del self._starts[-1], self._ends[-1]
        self._starts.append(start)
        self._ends.append(end)

    def covers(self, at: int) -> bool:
        before = bisect_right(self._starts, at)
        return before > 0 and at < self._ends[before - 1]

    def __iter__(self) -> Iterator[Span]:
        return zip(self._starts, self._ends, strict=True)


class _Spans:
    """Finds the spans of a document's HTML comments and struck-through text."""

    def __init__(self, text: str) -> None:
        self.comments, self.struck = _SpanList(), _SpanList()
        self._text = text
        self._line_start = 0
        self._ticks = 0
        self._fenced = False
        self._strike: int | None = None
        self._openers: list[int] = []
        self._ends_with = ""
        """The boundary (code, fence or paragraph) at which an unclosed `<!--` proves to be no comment."""
        while opener := _OPENER.search(text, self._line_start):
            self._line_start = max(self._line_start, text.rfind("\n", self._line_start, opener.start()) + 1)
            if not self._read_until_nothing_is_open():
                break

    def _read_until_nothing_is_open(self) -> bool:
        """Read on until every comment and strike is closed. Returns False at the document's end."""
        for token in _TOKEN.finditer(self._text, self._line_start):
            self._take(token.lastgroup or "", token)
            if token[0][0] == "\n" and not self._openers and self._strike is None:
                return True
        return False

    def _take(self, kind: str, token: re.Match[str]) -> None:
        if kind == "open":
            self._open_comment(token.start())
        elif kind == "close":
            self._close_comment(token.end())
        elif kind == "ticks":
            if self._ticks == len(token[0]):
                self._ticks = 0
                self._abandon("code")
            elif not self._ticks:
                self._ticks = len(token[0])
        elif kind == "fence":
            self._abandon("fence")
            self._fenced ^= not self._openers
        elif kind == "strike":
            self._take_strike(token)
        else:
            self._line_start, self._ticks = token.end(), 0
            self._abandon("code")
            if kind != "newline":
                self._strike = None
            if kind == "blank":
                self._abandon("paragraph")

    def _open_comment(self, at: int) -> None:
        if not self._openers:
            starts_line = at - self._line_start < 16 and not self._text[self._line_start : at].strip(
                " \t>-*+.)0123456789"
            )
            in_prose = "" if starts_line else "paragraph"
            self._ends_with = "code" if self._ticks else "fence" if self._fenced else in_prose
        del self._openers[2:]  # Nobody nests deeper, and a flood of openers must not fill the memory.
        self._openers.append(at)

    def _close_comment(self, end: int) -> None:
        """Close a comment. A commented-out marker nests two: one `-->` ends both on one line, else each."""
        if not self._openers:
            return
        start = self._openers.pop()
        while self._openers and self._openers[-1] >= self._line_start:
            start = self._openers.pop()
        self.comments.add(start, end)

    def _abandon(self, boundary: str) -> None:
        if self._ends_with == boundary:
            self._openers.clear()

    def _take_strike(self, token: re.Match[str]) -> None:
        if self._ticks or self._fenced:
            return
        start, end = token.span()
        if self._strike is not None and (token[0].startswith("</") or self._text[start - 1].strip()):
            self.struck.add(self._strike, end)
            self._strike = None
        elif token[0].startswith("<") or self._text[end : end + 1].strip():
            self._strike = None if token[0].startswith("</") else start
