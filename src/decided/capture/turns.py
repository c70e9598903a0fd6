"""A conversation as numbered turns, and finding a quote in them."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from decided.capture.answers import Pairing, time_of
from decided.capture.replies import Citation
from decided.core import limits
from decided.core.details import Decider
from decided.core.untyped_json import as_map, as_text, parse
from decided.harnesses import transcripts
from decided.harnesses.transcript_format import AGENT, Answer
from decided.harnesses.transcripts import Transcript
from decided.support.masking import mask_personal, mask_together

FORM = "person, in a form"
_ASKING_CHARS = 1000
_MARKS = "'\"`*\u00b4\u02bc\u2018\u2019\u201c\u201d\u200b"
_SHORTEST = 3


class Turn(NamedTuple):
    speaker: str
    text: str
    ts: str

    @property
    def by(self) -> Decider:
        return Decider.AGENT if self.speaker == AGENT else Decider.HUMAN


def read(transcript: Transcript, cwd: str) -> list[Turn] | None:
    """The turns, or None if the transcript is over the limit.

    A turn keeps its number as the transcript grows.
    """
    turns, pairing, size = [], Pairing(transcript.format), 0
    by_message: dict[str, set[Turn]] = {}
    in_forms: list[tuple[str, str]] = []
    if transcript.size > limits.MINED_BYTES:
        return None
    with transcripts.opened(transcript) as file:
        for length, line in transcripts.lines(file):
            if (size := size + length) > limits.MINED_BYTES:
                return None
            row = as_map(parse(line))
            said = [Turn(who, text, "") for who, text in transcript.format.messages(row)]
            for each in pairing.take(row):
                said.append(Turn(FORM, "\n".join(mask_together(_form(each))), each.at))
                in_forms += _form(each)
            # Some agents write a message's row again each time that it grows.
            earlier = by_message.setdefault(key, set()) if (key := as_text(row.get("id"))) else set()
            turns += [
                Turn(turn.speaker, turn.text.strip(), time_of(row, transcript, turn.ts))
                for turn in said
                if turn.text.strip() and turn not in earlier
            ]
            earlier.update(said)
    # The forms are added so that a secret given in one is masked where a later turn repeats it.
    texts = mask_together([*_exchanges(turns), *in_forms])[: len(turns)]
    return [turn._replace(text=mask_personal(text, cwd)) for turn, text in zip(turns, texts, strict=True)]


def render(turns: list[Turn]) -> str:
    """The turns as text for the model. Each is indented, so that its text cannot pose as another turn."""
    return "\n".join(
        f"[{number}] {turn.speaker}:\n  " + "\n  ".join(turn.text.splitlines())
        for number, turn in enumerate(turns, 1)
    )


def as_said(quote: str, text: str) -> str | None:
    """Find the quote in the text, and return it as the text spells it, on one line. None if it is absent."""
    wanted = _bare(quote)
    if len(wanted) < _SHORTEST or (at := _bare(text).find(wanted)) < 0:
        return None
    places = [place for place, each in enumerate(text) if not each.isspace() and each not in _MARKS]
    start, end = places[at], places[at + len(wanted) - 1] + 1
    # Include the quotation marks and backticks at both ends, or a code span would be left open.
    start, end = len(text[:start].rstrip(_MARKS)), len(text) - len(text[end:].lstrip(_MARKS))
    return " ".join(text[start:end].split())


def turn_of(citation: Citation, turns: list[Turn]) -> int | None:
    """The number of the nearest turn that has a stored quote. An upgrade may renumber the turns."""
    holders = (
        number for number, turn in enumerate(turns, 1) if citation.quote in " ".join(turn.text.split())
    )
    return min(holders, key=lambda number: abs(number - citation.turn), default=None)


def overlap(one: str, other: str) -> bool:
    return _bare(one) in _bare(other) or _bare(other) in _bare(one)


def _form(answer: Answer) -> list[tuple[str, str]]:
    """Return a form's question, answer and note for masking, each paired with the text that it answers."""
    asked = f"{answer.question}\n{answer.header or ''}"
    return [("", answer.question), (asked, answer.answer), (asked, answer.note or "")]


def _exchanges(turns: list[Turn]) -> Iterator[tuple[str, str]]:
    """Pair each turn's text with what it may answer: the other speaker's last words, and its speaker's."""
    heard = ""
    for speaker, in_a_row in groupby(turns, key=lambda turn: turn.speaker):
        own = ""
        for turn in in_a_row:
            yield f"{heard}\n{own}", turn.text
            own = f"{own}\n{turn.text}"[-_ASKING_CHARS:]
        heard = "" if speaker == FORM else own  # A form's question has its answer already.


def _bare(text: str) -> str:
    """Remove spaces, quotation marks and emphasis, which are ignored when quotes are compared."""
    return re.sub(rf"[\s{_MARKS}]++", "", text)
