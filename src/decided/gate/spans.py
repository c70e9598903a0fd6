"""The parts of a Markdown document that do not count: HTML comments and struck-through text.

One pass, so the time is linear. An opener that is never closed hides nothing, because a gate that missed
a question over a typo would be worse than one that saw too many.
"""

import re
from array import array
from bisect import bisect_right
from collections.abc import Iterator

Span = tuple[int, int]

# Most lines open nothing, and are skipped.
_OPENER = re.compile(r"<!--|~~|```|<del>|<s>|<strike>")
_TOKEN = re.compile(
    r"(?P<fence>^[ \t>]*+(?:`{3,}+[^`\n]*+$|~{3,}+))"
    r"|(?P<open><!--)|(?P<close>-->)|(?P<ticks>`++)"
    r"|(?P<strike>~~|</?(?:del|s|strike)>)"
    r"|(?P<blank>\n(?:[ \t>]*+\n)++)|(?P<block>\n(?=[ \t]*+(?:[-*+|#]++|\d++[.)]) ))|(?P<newline>\n)",
    re.MULTILINE,
)


class SpanList:
    """Spans in order, packed, since a document of the largest size can hold millions."""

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


class Spans:
    def __init__(self, text: str) -> None:
        self.comments, self.struck = SpanList(), SpanList()
        self._text = text
        self._line_start = 0
        self._ticks = 0
        self._fenced = False
        self._strike: int | None = None
        self._openers: list[int] = []
        self._ends_with = ""
        """What, besides `-->`, ends the outermost open comment and so shows that it was none."""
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
        """Commenting out an anchored marker nests two comments, closed once on one line or else twice."""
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
