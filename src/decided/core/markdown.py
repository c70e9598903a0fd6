"""Putting people's text into Markdown and getting it back, and the marker of a deferred question."""

import re

from decided.core.text import one_line, printable, with_lf

# At the start of a line, or of a quotation or a list item: a heading, a fence, a heading's underline, a link
# definition, a conflict marker.
_BLOCK = (
    r"(?m)^((?:[ \t>]|(?:[-*+]|\d{1,9}[.)])[ \t])*?)"
    r"(?=#{1,6}(?:\s|$)|~~~|[=-]++[ \t]*+$|\[(?:\\.|[^\[\]\\])*+\]:|[<>|]{7})"
)
_HTML_OR_IMAGE = r"<(?=[A-Za-z/!?])|!(?=\[)"
# Within a line: what is escaped already, a code span, and then a stray backtick, HTML or an image.
_INLINE = rf"(\\.|(`{{1,2}})(?!`)[^\n]*?(?<!`)\2(?!`))|(`+|{_HTML_OR_IMAGE})"
_INLINE_WITHOUT_SPANS = rf"(\\.)()|(`+|{_HTML_OR_IMAGE})"
# A URL, a table cell or a formula can swallow a backtick, so that an apparent code span is not one.
_BREAKS_SPANS = r"\]\(|://|www\.|[|$]"
_FORMATTING = r"(?m)^[ \t>]*+(?:[*+]|\d++[.)])(?=\s)|[\s\\*_<>`|-]++"
_LONGEST_QUESTION = 300
# Brackets would end the marker early, angle brackets open HTML, and a bar splits a table's cell.
_INERT = str.maketrans(
    dict(zip("[]\uff3b\uff3d\u3010\u3011", "()()()", strict=True))
    | {"<": "&lt;", "|": "&#124;", "`": "'", "\\": "&#92;", "~": "&#126;"}
)


def prose(text: str) -> str:
    """Escape what could start a section, hide text or load an image. Emphasis, lists and code stay."""
    text = printable(with_lf(text))
    if not any(char in text for char in "#~=-[<>|`"):
        return text
    spans_are_safe = not (re.search(_HTML_OR_IMAGE, text) and re.search(_BREAKS_SPANS, text))
    text = re.sub(
        _INLINE if spans_are_safe else _INLINE_WITHOUT_SPANS,
        lambda found: found[1] or "".join(f"\\{char}" for char in found[3]),
        text,
    )
    return re.sub(_BLOCK, r"\1\\", text)


def unformatted(text: str) -> str:
    """The text without what escaping or a formatter may change: spaces, bullets, emphasis and the like."""
    return re.sub(_FORMATTING, "", printable(with_lf(text)))


def item(text: str) -> str:
    return "- " + prose(text).replace("\n", "\n  ")


def code(text: str) -> str:
    text = printable(text).replace("\n", " ")
    if "`" not in text:
        return f"`{text}`"
    fence = "`" * (max(map(len, re.findall("`+", text))) + 1)
    return f"{fence} {text} {fence}"


def from_code(span: str) -> str:
    return span.strip("`")[1:-1] if span.startswith("``") else span[1:-1]


def from_prose(text: str) -> str:
    """Undoes `prose`, except where the text had escapes of its own."""
    return re.sub(r"\\([#~=\-\[<>|`!])", r"\1", text)


def inert(text: str, width: int | None = _LONGEST_QUESTION) -> str:
    """Put the text on one line, escaped so that it cannot open or close any Markdown around it."""
    line = one_line(text, width).translate(_INERT).replace("-->", "--&gt;")
    return re.sub(r"(?i)(needs)[ >]+(clarification)", r"\1-\2", line)


def anchor_for(decision_id: str) -> str:
    return f"<!-- decision_id: {decision_id} -->"


def marker_for(question: str, decision_id: str) -> str:
    """Build a deferred question's marker. Our gate and Spec Kitty's accept it, whatever the question."""
    return f"[NEEDS CLARIFICATION: {inert(question)}] {anchor_for(decision_id)}"
