"""Which of a question's options an answer chose."""

import re
from collections.abc import Sequence


def chosen(answer: str | None, options: Sequence[str]) -> list[str]:
    """The option that it is, the several that it lists, or the one that it starts with and then explains."""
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
    """Coding agents join a multiple choice with commas, which an option may hold too."""
    rest, found = f", {answer}, ", []
    for option in sorted(options, key=len, reverse=True):
        if f", {option}, " in rest:
            rest = rest.replace(f", {option}, ", ", ", 1)
            found.append(option)
    return found if rest == ", " else []
