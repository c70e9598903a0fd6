"""Finding the lines of a text that match any of several regular expressions, in linear time.

The expressions come from a clone, which is not trusted, so they go to RE2 and never to `re`.
"""

import re  # decided: ignore. It only looks through the text of a pattern, and never runs one.
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import re2

_ENDS_OF_A_LINE = {r"\A": "^", r"\z": "$"}


class Match(NamedTuple):
    number: int
    line: str
    patterns: list[str]


class LineSearch:
    def __init__(self, patterns: Iterable[str]) -> None:
        """Raises `ValueError` for a pattern that RE2 does not take."""
        self._each = {pattern: _compiled(pattern) for pattern in patterns}
        try:  # One pass for all of them is much quicker than one for each.
            self._passes = [_compiled("|".join(f"(?:{pattern})" for pattern in self._each))]
        except ValueError:  # Together they may be too large.
            self._passes = list(self._each.values())

    def in_text(self, text: bytes) -> Iterator[Match]:
        """Yield each matching line of `text`, which is UTF-8 with LF line ends."""
        number, counted_to = 1, 0
        for start, end in sorted({span for regex in self._passes for span in _line_spans(regex, text)}):
            number, counted_to = number + text.count(b"\n", counted_to, start), start
            line = text[start:end]
            patterns = [pattern for pattern, regex in self._each.items() if regex.search(line)]
            yield Match(number, line.decode(errors="replace"), patterns)

    def is_in(self, text: bytes, pattern: str) -> bool:
        """Whether some line of `text` matches this one of the patterns."""
        return any(_line_spans(self._each[pattern], text))


def can_match(pattern: str) -> bool:
    """False if every match would need a line break, or text beyond the start or the end of its line."""

    def as_line_break(piece: re.Match[str]) -> str:
        return r"\n" if piece["impossible"] else piece[0]

    impossible = r"\\r|\r|\$(?=\(?\w|\{\D)|(?<=\w)(?<!\\\w)\^"
    pieces = rf"(?s)\\Q.*?(?:\\E|\Z)|\[\^?\]?(?:\[:\w+:\]|\\.|[^]])*+\]|(?P<impossible>{impossible})|\\."
    try:  # RE2 reduces an expression that needs a line break to the one instruction that fails.
        return bool(_compiled(re.sub(pieces, as_line_break, pattern)).programsize > 1)
    except ValueError:
        return True


def _compiled(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors, options.never_nl, options.never_capture = False, True, True
    pattern = re.sub(r"(?s)\\.", lambda escape: _ENDS_OF_A_LINE.get(escape[0], escape[0]), pattern)
    try:
        return re2.compile(b"(?m)" + pattern.encode(), options)
    except re2.error as error:
        raise ValueError(error.args[0].decode(errors="replace").replace("(?m)", "", 1)) from None


def _line_spans(regex: Any, text: bytes) -> Iterator[tuple[int, int]]:
    at = 0
    while (
        at < len(text)
        and (found := regex.search(text, at))
        and found.start() <= len(text) - text.endswith(b"\n")
    ):
        end = text.find(b"\n", found.start())
        end = len(text) if end < 0 else end
        yield text.rfind(b"\n", 0, found.start()) + 1, end
        at = end + 1
