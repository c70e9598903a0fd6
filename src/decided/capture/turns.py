"""A conversation as numbered turns, masked, without the harness's wrappers or the tools' output."""

from typing import NamedTuple

from decided.capture.answers import Pairing, time_of
from decided.core import limits
from decided.core.untyped_json import as_map, parse
from decided.harnesses import transcripts
from decided.harnesses.transcripts import Transcript
from decided.llm.redaction import mask

FORM = "person, in a form"


class Turn(NamedTuple):
    speaker: str
    text: str
    ts: str


def read(transcript: Transcript, cwd: str) -> list[Turn] | None:
    """The turns, or None if the transcript is over the limit.

    A turn keeps its number as the transcript grows.
    """
    turns, pairing, size = [], Pairing(transcript.format), 0
    if transcript.size > limits.MINED_BYTES:
        return None
    with transcripts.opened(transcript) as file:
        for length, line in transcripts.lines(file):
            if (size := size + length) > limits.MINED_BYTES:
                return None
            row = as_map(parse(line))
            said = [*transcript.format.messages(row)]
            said += [
                (FORM, f"{each.question}\n{each.answer}\n{each.note or ''}") for each in pairing.take(row)
            ]
            turns += [
                Turn(who, mask(text.strip(), cwd), time_of(row, transcript))
                for who, text in said
                if text.strip()
            ]
    return turns


def render(turns: list[Turn]) -> str:
    """The turns as text for the model. Each is indented, so that its text cannot pose as another turn."""
    return "\n".join(
        f"[{number}] {turn.speaker}:\n  " + "\n  ".join(turn.text.splitlines())
        for number, turn in enumerate(turns, 1)
    )
