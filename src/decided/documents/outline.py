"""A Markdown document as front matter and sections, read with a CommonMark parser."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

_BLOCKS = MarkdownIt().disable("inline")


class Section(NamedTuple):
    """A heading and the text up to the next one. What precedes the first heading has level 0."""

    level: int
    title: str
    line: int
    body: str

    @property
    def name(self) -> str:
        return " ".join(re.findall(r"[^\W\d_]+", self.title.lower()))


class Outline:
    def __init__(self, text: str) -> None:
        self.front_matter: dict[str, Any] = {}
        """Every scalar in it is a string."""
        if front := re.match(
            r"(?s)\s*+(?:---|\+{3})[ \t]*+\n(.*?)\n(?:---|\.{3}|\+{3})[ \t]*+(?:\n|\Z)", text
        ):
            self.front_matter = _front_matter(front[1])
            text = "\n" * front[0].count("\n") + text[front.end() :]
        lines, tokens = text.split("\n"), _BLOCKS.parse(text)
        heads = [(0, "", 0, 0)]
        for token, following in pairwise(tokens):
            if token.type == "heading_open" and token.level == 0 and token.map:
                heads.append((int(token.tag[1]), following.content, token.map[0], token.map[1]))
        ends = [start for _, _, start, _ in heads[1:]] + [len(lines)]
        self.sections = [
            Section(level, title.strip(), after, _without_comments("\n".join(lines[after:end])))
            for (level, title, _, after), end in zip(heads, ends, strict=True)
        ]

    def under(self, *names: str) -> list[Section]:
        """The first section with one of these names, the earliest name winning, and its subsections."""
        first = next((s for name in names for s in self.sections if s.name == name), None)
        found = [first] if first else []
        for section in self.sections[self.sections.index(first) + 1 :] if first else ():
            if section.level <= found[0].level:
                break
            found.append(section)
        return found

    def text_under(self, *names: str) -> str:
        first, *deeper = self.under(*names) or [Section(0, "", 0, "")]
        return "\n\n".join([first.body.strip(), *(f"{s.title}\n\n{s.body.strip()}" for s in deeper)]).strip()


def list_items(body: str) -> Iterator[tuple[int, str]]:
    """Each outermost list item, with its offset in lines."""
    lines = body.split("\n")
    for token in _BLOCKS.parse(body):
        if token.type == "list_item_open" and token.level == 1 and token.map:
            yield (
                token.map[0],
                re.sub(r"^\s*(?:[-*+]|\d+[.)])\s+", "", "\n".join(lines[slice(*token.map)])).strip(),
            )


def _without_comments(body: str) -> str:
    """Their lines stay, so that line numbers hold."""
    return re.sub(r"(?s)<!--(?:(?!<!--).)*?-->", lambda comment: "\n" * comment[0].count("\n"), body)


def _front_matter(text: str) -> dict[str, Any]:
    try:
        loaded = YAML(typ="base").load(text)
    except (YAMLError, RecursionError):
        loaded = None
    if not isinstance(loaded, dict):
        # Hugo's is TOML, and `status: superseded by [ADR-5](0005.md): reason` is common but is not YAML.
        loaded = {key: value.strip("\"' ") for key, value in re.findall(r"(?m)^([\w-]+) ?[:=](.*)", text)}
    return {str(key).lower(): value for key, value in loaded.items()}
