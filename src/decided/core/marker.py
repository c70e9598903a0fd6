"""The marker that stands in a document for a deferred question."""

import re

from decided.core.text import one_line

_LONGEST_QUESTION = 300
# Brackets would end the marker early, angle brackets open HTML, and a bar splits a table's cell.
_INERT = str.maketrans(
    dict(zip("[]\uff3b\uff3d\u3010\u3011", "()()()", strict=True))
    | {"<": "&lt;", "|": "&#124;", "`": "'", "\\": "&#92;", "~": "&#126;"}
)


def inert(text: str, width: int | None = _LONGEST_QUESTION) -> str:
    """The text on one line, unable to open or close anything in the Markdown around it."""
    line = one_line(text, width).translate(_INERT).replace("-->", "--&gt;")
    return re.sub(r"(?i)(needs)[ >]+(clarification)", r"\1-\2", line)


def anchor_for(decision_id: str) -> str:
    return f"<!-- decision_id: {decision_id} -->"


def marker_for(question: str, decision_id: str) -> str:
    """Text to paste, which this gate and Spec Kitty's both accept whatever the question holds."""
    return f"[NEEDS CLARIFICATION: {inert(question)}] {anchor_for(decision_id)}"
