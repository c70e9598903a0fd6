"""What the readers of all formats share: a source file, its outline, and helpers for Markdown."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise, takewhile
from operator import attrgetter
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from decided.catalogue.locations import TO_MARKDOWN, Home
from decided.catalogue.vocabulary import Term, plain, term_of
from decided.catalogue.written import ImportProblem, WrittenDecision

Found = WrittenDecision | ImportProblem
_BLOCKS = MarkdownIt().disable("inline")
_MAY_SHAPE_THE_OUTLINE = re.compile(r"(?m)^[ \t>*+\d.-]*+(?:#|```|~~~|<)|^ *+[-=]++[ \t]*+$|-->|</")
_LONGEST_REMEMBERED = 50_000
_FRONT_MATTER = re.compile(r"(?s)\s*+(?:---|\+{3})[ \t]*+\n(.*?)\n(?:---|\.{3}|\+{3})[ \t]*+(?:\n|\Z)")
_UNOPENED_FRONT_MATTER = re.compile(r"\s*+((?:(?:[a-z][\w-]*+:|[ \t]).*\n)*?[a-z][\w-]*+:.*)\n---[ \t]*+\n")


class Section(NamedTuple):
    """A heading and the text up to the next one. What precedes the first heading has level 0."""

    level: int
    title: str
    line: int
    body: str

    @property
    def name(self) -> str:
        return plain(self.title)

    @property
    def term(self) -> Term | None:
        return term_of(self.title)


class Outline:
    def __init__(self, text: str) -> None:
        self.front_matter: dict[str, Any] = {}
        """Every scalar in the front matter is a string."""
        if front := _FRONT_MATTER.match(text) or _UNOPENED_FRONT_MATTER.match(text):
            self.front_matter = front_matter(front[1])
            text = "\n" * front[0].count("\n") + text[front.end() :]
        lines, tokens = text.split("\n"), _BLOCKS.parse(_without_plain_blocks(text))
        heads = [(0, "", 0, 0)]
        for token, following in pairwise(tokens):
            if token.type == "heading_open" and token.level == 0 and token.map:
                heads.append((int(token.tag[1]), following.content, token.map[0], token.map[1]))
        ends = [start for _, _, start, _ in heads[1:]] + [len(lines)]
        self.sections = [
            Section(level, title.strip(), after, _without_comments("\n".join(lines[after:end])))
            for (level, title, _, after), end in zip(heads, ends, strict=True)
        ]

    def with_term(self, *terms: Term) -> list[Section]:
        """The sections whose headings mean one of these, the earlier term first."""
        return [section for term in terms for section in self.sections if section.term is term]

    def subsections(self, section: Section) -> list[Section]:
        first = bisect_right(self.sections, section.line, key=attrgetter("line"))
        following = (self.sections[index] for index in range(first, len(self.sections)))
        return list(takewhile(lambda each: each.level > section.level, following))

    def text_of(self, section: Section) -> str:
        """A section's text, with that of its subsections."""
        deeper = (f"{each.title}\n\n{each.body.strip()}" for each in self.subsections(section))
        return "\n\n".join([section.body.strip(), *deeper]).strip()


_remembered_outline = lru_cache(maxsize=256)(Outline)
"""A folder of records is read whole when one changes, and `diff` reads both of its sides."""


@dataclass
class SourceFile:
    """A file that may hold decisions."""

    path: str
    text: str
    folder_name: str
    home: Home | None = None
    """The home that its path puts it in, if any."""
    was_named: bool = False
    """Whether the user named this very file, and not a folder above it."""
    is_among_plans: bool = False
    """Whether it is in a mission or a planning tool's folder, where plans and reports look like ADRs."""
    is_in_a_folder_of_records: bool = False

    @property
    def name(self) -> str:
        """In lower case. A home of one file may be a link to it, and then the link's name says what it is."""
        is_one_file = self.home and self.home.path.lower().endswith(tuple(TO_MARKDOWN))
        return PurePosixPath(self.home.path if self.home and is_one_file else self.path).name.lower()

    @property
    def kind(self) -> str | None:
        """The name of the reader that its path calls for."""
        return "research" if self.name == "research.md" else self.home.reader if self.home else None

    @property
    def is_marked_up(self) -> bool:
        return PurePosixPath(self.name).suffix in TO_MARKDOWN

    @cached_property
    def outline(self) -> Outline:
        text = TO_MARKDOWN.get(PurePosixPath(self.name).suffix, str)(self.text)
        # To Markdown, a heading right below a tag such as GSD's `<decisions>` is part of the HTML.
        text = re.sub(r"(?m)^</?\w++>[ \t]*+$", "", text) if self.kind == "gsd" else text
        if self.kind == "adr" and not re.search(r"(?m)^(?:#|===|---)", text):
            text = _with_headings(text)
        return _remembered_outline(text) if len(text) < _LONGEST_REMEMBERED else Outline(text)


class Reader(NamedTuple):
    """One format in which people write decisions down."""

    description: str
    """Completes the sentence "Give …" in an error."""
    name_endings: tuple[str, ...]
    """In a folder, only the files whose names end in one of these are opened."""
    recognises: Callable[[SourceFile], bool]
    read: Callable[[list[SourceFile]], Iterator[Found]]
    """Takes all the files that it recognised at once, since they may refer to each other."""


def without_code(body: str) -> str:
    """The text with each fenced block blanked out, so that every position stays the same."""
    fenced = r"(?m)^[ \t]*+(`{3,}+|~{3,}+).*+(?:\n(?![ \t]*+\1).*+)*+(?:\n.*+)?"
    return re.sub(fenced, lambda block: re.sub(r".", " ", block[0]), body)


def list_items(body: str) -> Iterator[tuple[int, str]]:
    """Each outermost list item, with its offset in lines."""
    lines = body.split("\n")
    for token in _BLOCKS.parse(body):
        if token.type == "list_item_open" and token.level == 1 and token.map:
            yield (
                token.map[0],
                re.sub(r"^\s*(?:[-*+]|\d+[.)])\s+", "", "\n".join(lines[slice(*token.map)])).strip(),
            )


def front_matter(text: str) -> dict[str, Any]:
    try:
        loaded = YAML(typ="base").load(text)
    except (YAMLError, RecursionError):
        loaded = None
    if not isinstance(loaded, dict):
        # Hugo's is TOML, and `status: superseded by [ADR-5](0005.md): reason` is common but is not YAML.
        loaded = {key: value.strip("\"' ") for key, value in re.findall(r"(?m)^([\w-]+) ?[:=](.*)", text)}
    return {str(key).lower(): value for key, value in loaded.items()}


def table_rows(body: str) -> list[list[str]]:
    """The cells of each row of the tables in a text, without the line under a table's head."""
    lines = (line.strip().strip("|") for line in body.split("\n") if "|" in line)
    return [
        row for line in lines if "".join(row := [cell.strip("*_: ") for cell in line.split("|")]).strip("-")
    ]


def balanced(text: str) -> str:
    """Remove an unpaired `**`, as is left when the label is cut from `**A: Yes.** It is cheap`."""
    return (text.replace("**", "", 1) if text.count("**") % 2 else text).strip()


def _with_headings(text: str) -> str:
    """Mark the title, and lines such as `Decision`, in a record that lost its markup in being pasted."""
    title, *lines = text.split("\n")
    marked = [
        f"## {line}" if len(line) < 40 and term_of(line) and ":" not in line else line for line in lines
    ]
    return text if marked == lines else "\n".join([f"# {title}", *marked])


def _without_plain_blocks(text: str) -> str:
    """Blank the paragraphs, lists and tables that can hold or hide no heading. Parsing them is slow."""
    blocks = text.split("\n\n")
    return "\n\n".join(it if _MAY_SHAPE_THE_OUTLINE.search(it) else "\n" * it.count("\n") for it in blocks)


def _without_comments(body: str) -> str:
    """Remove HTML comments but keep their line breaks, so that line numbers stay right."""
    return re.sub(r"(?s)<!--(?:(?!<!--).)*?-->", lambda comment: "\n" * comment[0].count("\n"), body)
