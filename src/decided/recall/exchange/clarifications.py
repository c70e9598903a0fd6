"""Reading the Clarifications section of a GitHub Spec Kit spec."""

import re
from collections.abc import Iterator

from decided.core import inputs
from decided.core.model import Status
from decided.core.reports import ImportProblem
from decided.recall.exchange.items import Item, parse_time
from decided.recall.exchange.outline import Outline, list_items

_PAIR = re.compile(
    r"(?is)[*_]*+Q\d*+[*_]*+ ?:[*_]*+(.+?)(?:→|->|=>|\u2014|\s|-)[*_]*+A\d*+[*_]*+ ?:[*_]*+(.+)"
)


def recognises(text: str) -> bool:
    return any(section.name == "clarifications" for section in Outline(text).sections)


def read(path: str, text: str, feature: str) -> Iterator[Item | ImportProblem]:
    """`feature` is the spec's folder, since two features may ask one question."""
    asked: dict[str, Item] = {}
    for section in Outline(text).under("clarifications"):
        day = re.search(r"\d{4}.*", section.title)
        for offset, written in list_items(section.body):
            line, pair = section.line + 1 + offset, _PAIR.fullmatch(" ".join(written.split())[:70_000])
            if pair is None:
                yield ImportProblem(
                    path, line, "Not imported: it is not of the form `- Q: question → A: answer`."
                )
                continue
            question = pair[1].strip().removesuffix("→").removesuffix("->").strip(" -\u2014")
            key = inputs.key_for(f"{feature} {question}")
            earlier = asked.get(key)  # Asking again in a later session changes the answer.
            asked[key] = Item(
                key=inputs.key_for(f"again {earlier.key}") if earlier else key,
                path=path,
                line=line,
                question=question,
                answer=pair[2].strip(),
                status=Status.RESOLVED,
                at=parse_time(day[0]) if day else None,
                tags=[feature],
                supersedes=[earlier.key] if earlier else [],
            )
            yield asked[key]
