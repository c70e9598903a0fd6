"""Which of a question's options an answer chose."""

import re
from collections.abc import Sequence


def chosen(answer: str | None, options: Sequence[str]) -> list[str]:
    """The options that an answer picks. It may be one, list several, or start with one and explain it."""
    if not answer or answer in options:
        return [answer] if answer else []
    if listed := _listed(answer, options):
        return listed
    leading = [
        option
        for option in options
        if answer.casefold().startswith(option.casefold())
        and re.match(r"$|[.,:;]\s|\s+[-(\u2013\u2014]", answer[len(option) :])
    ]
    return sorted(leading, key=len)[-1:]


def _listed(answer: str, options: Sequence[str]) -> list[str]:
    """The options in a list that is joined with commas. An option may contain a comma itself."""
    rest, found = f", {answer}, ", []
    for option in sorted(options, key=len, reverse=True):
        if f", {option}, " in rest:
            rest = rest.replace(f", {option}, ", ", ", 1)
            found.append(option)
    return found if rest == ", " else []
