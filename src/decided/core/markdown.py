"""Putting people's text into Markdown so that it stays text."""

import re

from decided.core.text import printable, with_lf

# At the start of a line: a heading, a fence, a heading's underline, a link definition, a conflict marker.
_BLOCK = r"(?m)^([ \t]*)(?=#{1,6}(?:\s|$)|~~~|[=-]+[ \t]*$|\[[^\]\n]*\]:|[<>|]{7})"
# Within a line: what is escaped already, a code span, and then the start of HTML or of an image.
_INLINE = r"(\\.|(`{1,2})(?!`)[^\n]*?(?<!`)\2(?!`))|(`+|<(?=[A-Za-z/!?])|!(?=\[))"


def prose(text: str) -> str:
    """Emphasis, lists and code spans stay. Nothing can start a section, hide text or load anything."""
    text = printable(with_lf(text))
    if not any(sign in text for sign in "#~=-[<>|`"):
        return text
    text = re.sub(_INLINE, lambda found: found[1] or "".join(f"\\{sign}" for sign in found[3]), text)
    return re.sub(_BLOCK, r"\1\\", text)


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
