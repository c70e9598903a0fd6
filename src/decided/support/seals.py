"""The digests with which `init` marks what it writes, so that edits by anyone else can be detected.

A whole file of ours ends with a digest of the rest. A block in a user's file has one in its opening mark.
"""

import re
from hashlib import sha256
from typing import NamedTuple

from decided.core.text import with_lf

JOINED = " joined"
"""Added to a block's opening mark if the user's text before it had no final newline."""


class Style(NamedTuple):
    """What stands before and after the text of a comment."""

    before: str
    after: str


HASH, HTML = Style("# ", ""), Style("<!-- ", " -->")


def digest(text: str) -> str:
    return sha256(with_lf(text).encode(errors="replace")).hexdigest()[:12]


def is_as_written(data: bytes | None) -> bool:
    """Whether this or an older release wrote the whole file as it is. Git may have changed its line ends."""
    text, _, seal = with_lf((data or b"").decode(errors="replace")).removesuffix("\n").rpartition("\n")
    return re.match(rf"\S+ decided:{digest(text)} ", seal) is not None


def find_block(text: str, style: Style) -> re.Match[str] | None:
    """Find our block. The match has the groups `block`, `digest`, `body`, `joined` and `gap` (before it)."""
    before, after = map(re.escape, style)
    begin = rf"{before}decided:begin (?P<digest>\w+)(?P<joined>{JOINED}|){after}\r?\n"
    end = rf"{before}decided:end{after}"
    start = re.search(rf"(?:\r?\n)?{begin}", text)
    pattern = re.compile(rf"(?s)(?P<gap>(?:\r?\n)?)(?P<block>{begin}(?P<body>.*?){end}(?:\r?\n|\Z))")
    return pattern.match(text, start.start()) if start else None


def blocks_in(text: str) -> list[re.Match[str]]:
    """Find all of our blocks. The marks of a subfolder's project also hold that folder's name."""
    starts = dict.fromkeys(re.findall(r"(?m)^(# (?:\S+/ )?)decided:begin ", text))
    return list(filter(None, (find_block(text, style) for style in (HTML, *(Style(s, "") for s in starts)))))


def sealed_lines(text: str) -> set[int]:
    """The numbers of the lines that are as `init` wrote them: all of a sealed file, or its blocks."""
    if is_as_written(text.encode()):
        return set(range(1, text.count("\n") + 2))
    numbers: set[int] = set()
    for found in blocks_in(text):
        if found["digest"] == digest(found["body"]):
            first = text.count("\n", 0, found.start("block")) + 1
            numbers.update(range(first, first + found["block"].removesuffix("\n").count("\n") + 1))
    return numbers
