"""Which of a question's options an answer chose."""

import re
from collections.abc import Sequence

_LABEL = re.compile(r"(?i)\(?(?:option )?([a-z]|\d)(?:[):.](?:\s|$)|\s+[-(\u2013\u2014]|$)")


def chosen(answer: str | None, options: Sequence[str]) -> list[str]:
    """The options that an answer picks.

    It may be one, list several, start with one and explain it, or start with one's label, such as `B:`.
    """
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
    labelled = [option for option in options if _label(answer) and _label(option) == _label(answer)]
    return sorted(leading, key=len)[-1:] or (labelled if len(labelled) == 1 else [])


def _label(text: str) -> str | None:
    found = _LABEL.match(text)
    return found[1].casefold() if found else None


def _listed(answer: str, options: Sequence[str]) -> list[str]:
    """The options in a list that is joined with commas. An option may contain a comma itself."""
    rest, found = f", {answer}, ", []
    for option in sorted(options, key=len, reverse=True):
        if f", {option}, " in rest:
            rest = rest.replace(f", {option}, ", ", ", 1)
            found.append(option)
    return found if rest == ", " else []
