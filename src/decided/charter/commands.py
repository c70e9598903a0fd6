"""What may be typed in the charter interview besides an answer."""

import re
from difflib import get_close_matches
from typing import NamedTuple

from decided.core.errors import DecisionError, invalid
from decided.core.model import Status
from decided.core.text import one_line

HELP = """\
Type the answer on one line, or press Enter for the default. These are not answers:
  !defer [why]   put the question off; it is asked again next time
  !cancel [why]  drop the question
  !back          go back to the last question
  ?              show this help
To give an answer that starts with ! or is only ?, put \\ before it."""

_COMMANDS = {
    **dict.fromkeys(("defer", "deferred"), Status.DEFERRED),
    **dict.fromkeys(("cancel", "canceled", "cancelled"), Status.CANCELED),
}


class Command(NamedTuple):
    status: Status
    reason: str


def command_in(line: str) -> Command | None:
    """`!defer` or `!cancel`, with its reason. A near miss is refused, and not taken for an answer."""
    typed = re.fullmatch(r"(?s)! ?([A-Za-z]+)[\s:,.;-]*(.*)", line)
    if typed is None:
        return None
    word = typed[1].lower()
    if status := _COMMANDS.get(word):
        return Command(status, typed[2] or f"{status.capitalize()} in the charter interview")
    if near := get_close_matches(word, ("defer", "cancel"), cutoff=0.75):
        raise invalid("answer", f"'!{typed[1]}' is no command. Did you mean !{near[0]}?")
    return None


def goes_back(line: str) -> bool:
    return re.fullmatch(r"(?i)! ?back\W*", line) is not None


def help_for(line: str) -> str | None:
    """The help to give if a typed line is neither an answer nor a command."""
    try:
        if command_in(line) or goes_back(line):
            return None
    except DecisionError as error:
        return f"{error.message}\n{HELP}"
    if re.fullmatch(r"(?i)[?\uff1f]+|! ?(?:help|\?)?", line):
        return HELP
    unknown = re.match(r"! ?\w+(?=\s|\W*$)", line)
    return f"'{one_line(unknown[0], 40)}' is no command.\n{HELP}" if unknown else None


def unescaped(line: str) -> str:
    return re.sub(r"\A\\(?=[!?])", "", line)
