"""The comments and the paragraphs of the work tree's files."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from decided.catalogue.locations import TO_MARKDOWN
from decided.core import paths
from decided.core.errors import DecisionError
from decided.recall.replies import PassageKind
from decided.support import git
from decided.support.work_tree import TextReader, listing

if TYPE_CHECKING:
    from pygments.lexer import Lexer

FILE_BYTES = 1024 * 1024
_LONGEST_LINE, _LONGEST_COMMENT, _FEWEST_WORDS = 20_000, 1200, 3
_CONTEXT_CHARS = 400
_NEVER_QUOTED = re.compile(
    r"(?i)(?:^|/)(?:(?:vendor(?:ed)?|_vendor|third.party|node_modules|site-packages|\.?venv|dist|\.git)/"
    r"|(?:(?:un)?licen[cs]e|copying|notice|code.of.conduct)(?:[-.][a-z\d-]+)?(?:\.md|\.txt)?$"
    r"|\.env[^/]*$|decisions/DM-[^/]*$)"  # The ledger's pages are shown as decisions, if they are current.
    r"|[.-]lock(?:\.\w+)?$|\.(?:min\.\w+|env|pem|key|map|snap|svg|jsonl?|ipynb|[ct]sv|sum|patch|diff|log|po)$"
)
_CHANGELOG = re.compile(
    r"(?i)(?:^|/)(?:change(?:log|s)|history|news|release.?notes)(?:\.(?:md|rst|txt|adoc))?$"
)
_PLAIN_DOCUMENT = re.compile(r"(?i)(?:^|/)(?:readme(?:\.txt)?|doc\w*/.*\.txt)$")
_GENERATED = re.compile(
    r"(?im)^\W+(?:.*generated.*do not (?:edit|modify)|@generated|auto-?generated (?:by|file))"
)
_LICENCE = re.compile(r"(?i)copyright (?:\(c\)|©|\d{4})|spdx-license|licen[cs]ed under|all rights reserved")
_FOR_A_TOOL = re.compile(r"(?i)(?:noqa|type:|pragma|pylint:|eslint-|nolint|go:|\+build|fmt:|-\*-|@ts-)")
_COMMENT_MARKS = re.compile(
    r"""^\s*(?:[rRuU]?(?:\"{3}|'{3})|/[/*]+!?|<!--|\{-|\(\*|[#;%]+[!:]?|--+)"""
    r"""|(?:\"{3}|'{3}|\*+/|-->)\s*$"""
)
_DEFINITION = re.compile(r"\b(?:def|class|function|func|fn|fun|struct|impl) .*")
_LIST_ITEM = re.compile(r"^(?:[-*+]|\d+\.) ")


class Text(NamedTuple):
    """A whole text, before it is masked and cut. `origin` is its file's path or its commit's id."""

    kind: PassageKind
    origin: str
    text: str
    line: int = 0
    last_line: int = 0
    context: str = ""
    """What a search should know it by besides its own words: its headings and the paragraph before, or
    the code that it is about."""


def quotable(root: Path, under: str = ".") -> list[str]:
    """List the project's own files at or under a path, without those that git ignores."""
    found: list[str] = []
    if git.git_dir(root) is None:
        found = [path for path in listing(root).all() if under in (".", *paths.with_ancestors(path))]
    else:
        with suppress(git.GitError):  # Only git can tell which files are ignored, so without it none is read.
            found = git.not_ignored(root, under)
    return [path for path in found if not _NEVER_QUOTED.search(path)]


def is_changelog(path: str) -> bool:
    return _CHANGELOG.search(path) is not None


def is_test(path: str) -> bool:
    return re.search(r"(?:^|[/_.])(?:tests?|spec)[/_.](?!md)|Tests?\.", path) is not None


def is_document(path: str) -> bool:
    return _extension(path) in TO_MARKDOWN or is_changelog(path) or _PLAIN_DOCUMENT.search(path) is not None


def content_of(root: Path, path: str) -> str:
    """A file's text. It is empty for a link, a binary or huge file, and one that cannot be read."""
    with suppress(DecisionError):
        return TextReader(root, FILE_BYTES).read(path).decode()
    return ""


def texts_in(path: str, content: str) -> list[Text]:
    """Return a document's paragraphs, or any other file's comments. A generated or minified file has none."""
    lines = content.split("\n")
    if _GENERATED.search(content[:1000]) or max(map(len, lines)) > _LONGEST_LINE:
        return []
    found = _paragraphs(path, content) if is_document(path) else _comments(path, lines)
    # Spaces do not count the words of every script.
    return [each for each in found if len(each.text.split()) >= _FEWEST_WORDS or not each.text.isascii()]


def _extension(path: str) -> str:
    return posixpath.splitext(path)[1].lower()


def _paragraphs(path: str, content: str) -> Iterator[Text]:
    """Yield each paragraph and each item of a list, with its headings. Blocks of code are left out."""
    headings: dict[int, str] = {}
    block: list[str] = []
    fence, before, is_item = "", "", False
    for number, line in enumerate([*TO_MARKDOWN.get(_extension(path), str)(content).split("\n"), ""], 1):
        mark, heading = re.match(r"\s*(`{3,}(?!.*`)|~{3,})", line), re.match(r"(#+) (.*)", line)
        if block and (mark or heading or not line.strip() or _LIST_ITEM.match(line) or line.startswith("|")):
            text, context = "\n".join(block), " ".join([*list(headings.values())[-2:], before])
            # HTML and front matter are not prose.
            if not _LICENCE.search(text) and not text.startswith(("<", "---")):
                yield Text("document", path, text, number - len(block), number - 1, context)
            # An item of a list is seldom about the one before it.
            block, before = [], before if is_item else text[:_CONTEXT_CHARS]
        if fence:
            fence = "" if mark and mark[1].startswith(fence) else fence
        elif mark:
            fence = mark[1]
        elif heading:
            level, before = len(heading[1]), ""
            headings = {n: each for n, each in headings.items() if n < level} | {level: heading[2]}
        elif line.strip():
            is_item = is_item if block else _LIST_ITEM.match(line) is not None
            block.append(_LIST_ITEM.sub("", line).strip())


def _comments(path: str, lines: list[str]) -> Iterator[Text]:
    """Yield each run of comment lines. One that follows code on its line stands alone."""
    runs: list[dict[int, str]] = []
    was_alone = is_starred = False
    for number, comment in _comment_lines(path, lines).items():
        is_alone = comment.strip() == lines[number - 1].strip()
        if not (is_alone and was_alone and number - 1 in runs[-1]):
            runs.append({})
        # In a /* block */, a star starts each line. Elsewhere it starts an item of a list.
        is_starred = comment.lstrip().startswith(("/*", "(*")) or (is_starred and bool(runs[-1]))
        text = _COMMENT_MARKS.sub(
            "", re.sub(r"^\s*\*(?= |$)", "", comment) if is_starred else comment
        ).strip()
        runs[-1][number], was_alone = "" if _FOR_A_TOOL.match(text) else text, is_alone
    for run in runs:
        first, last, whole = min(run), max(run), "\n".join(run.values())
        if _LICENCE.search(whole):
            continue
        above = (
            _DEFINITION.search(lines[n])
            for n in range(first - 1, max(first - 100, -1), -1)
            if n + 1 not in run
        )
        code = [
            next((found[0] for found in above if found), ""),
            *takewhile(str.strip, lines[last : last + 6]),
        ]
        context = " ".join(code)[:_CONTEXT_CHARS]
        for part in re.finditer(r"(?s).+" if len(whole) <= _LONGEST_COMMENT else r"(?:.+\n?)+", whole):
            start = first + whole.count("\n", 0, part.start())
            end = last if part[0] == whole else start + part[0].strip().count("\n")
            yield Text("comment", path, part[0].strip(), start, end, context)


def _comment_lines(path: str, lines: list[str]) -> dict[int, str]:
    """Map the number of each line that has a comment or a docstring to that part of it."""
    from pygments.token import Comment, String

    if (lexer := _lexer(posixpath.basename(path))) is None:
        return {n: line for n, line in enumerate(lines, 1) if line.lstrip().startswith(("# ", "// "))}
    not_prose = Comment.Preproc, Comment.PreprocFile, Comment.Hashbang
    found: dict[int, str] = {}
    number = 1
    tokens: Iterable[tuple[object, str]] = lexer.get_tokens("\n".join(lines))
    for kind, value in tokens:
        if kind is String.Doc or (kind in Comment and kind not in not_prose):
            for n, part in enumerate(value.removesuffix("\n").split("\n"), number):
                found[n] = found.get(n, "") + part
        number += value.count("\n")
    return {n: comment for n, comment in found.items() if n <= len(lines)}


def _lexer(name: str) -> "Lexer | None":
    known = _languages()
    languages = known.get(name) or known.get(f"*{_extension(name)}")
    return _lexer_of(languages[0], name if len(languages) > 1 else "") if languages else None


@cache
def _languages() -> dict[str, list[str]]:
    """The languages of each file name or `*.extension`. Pygments' own search compiles 900 patterns first."""
    from pygments.lexers import get_all_lexers

    found: dict[str, list[str]] = {}
    for language, _, patterns, _ in get_all_lexers(plugins=False):
        for pattern in patterns if language != "Text only" else ():
            found.setdefault(pattern, []).append(language)
    return found


@lru_cache(100)
def _lexer_of(language: str, ambiguous_name: str) -> "Lexer":
    from pygments.lexers import find_lexer_class, find_lexer_class_for_filename

    likeliest = find_lexer_class_for_filename(ambiguous_name) if ambiguous_name else None
    return (likeliest or find_lexer_class(language))(stripnl=False)
