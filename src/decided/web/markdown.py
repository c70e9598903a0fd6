"""Imported Markdown, made readable. Nothing in it becomes a link, a picture or markup of its own."""

from collections.abc import Sequence

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from decided.core.text import printable, with_lf

_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_TAGS = {
    "h3",
    "p",
    "ul",
    "ol",
    "li",
    "blockquote",
    "em",
    "strong",
    "s",
    "table",
    "thead",
    "tbody",
    "tr",
    "th",
    "td",
}


def as_html(text: str) -> Markup:
    return Markup("").join(_pieces(_PARSER.parse(printable(with_lf(text)))))


def as_plain(text: str) -> str:
    """Its words alone, for a line in a list."""
    return as_html(text).striptags()


def _pieces(tokens: Sequence[Token]) -> list[str]:
    """Only the tags that are listed are written, and never with an attribute. A link's address is text."""
    pieces: list[str] = []
    address = ""
    for token in tokens:
        tag = "h3" if token.type.startswith("heading") else token.tag
        if token.children:
            pieces += _pieces(token.children)
        elif token.type == "link_open":
            address = "" if token.markup == "autolink" else f" ({token.attrGet('href')})"
        elif token.type == "link_close":
            pieces.append(address)
        elif token.nesting and tag in _TAGS:
            pieces.append(Markup(f"<{tag}>" if token.nesting > 0 else f"</{tag}>" + "\n" * token.block))
        elif tag == "code":
            pieces.append(Markup("<{0}>{1}</{0}>").format("pre" if token.block else "code", token.content))
        else:
            pieces.append(escape(token.content or "\n" * (tag == "br")))
    return pieces
