"""Finding a model's quote in a turn, though the model may have changed its spacing and quotation marks."""

import re

from decided.capture.replies import Citation
from decided.capture.turns import Turn

_MARKS = "'\"`*\u00b4\u02bc\u2018\u2019\u201c\u201d\u200b"
_SHORTEST = 3


def bare(text: str) -> str:
    """The text without what does not count in a quote."""
    return re.sub(rf"[\s{_MARKS}]++", "", text)


def as_said(quote: str, text: str) -> str | None:
    """The text's own words for the quote, on one line. None if it does not have them."""
    wanted = bare(quote)
    if len(wanted) < _SHORTEST or (at := bare(text).find(wanted)) < 0:
        return None
    places = [place for place, each in enumerate(text) if not each.isspace() and each not in _MARKS]
    start, end = places[at], places[at + len(wanted) - 1] + 1
    # Take in the marks at both ends, or a code span would be left open.
    start, end = len(text[:start].rstrip(_MARKS)), len(text) - len(text[end:].lstrip(_MARKS))
    return " ".join(text[start:end].split())


def turn_of(citation: Citation, turns: list[Turn]) -> int | None:
    """The number of the nearest turn that has a stored quote. An upgrade may renumber the turns."""
    holders = (
        number for number, turn in enumerate(turns, 1) if citation.quote in " ".join(turn.text.split())
    )
    return min(holders, key=lambda number: abs(number - citation.turn), default=None)


def overlap(one: str, other: str) -> bool:
    return bare(one) in bare(other) or bare(other) in bare(one)
