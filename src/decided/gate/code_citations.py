"""Finding the lines of code that cite a decision by its id."""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from decided.core.ids import WRITTEN_ID_START
from decided.gate.scanner import CitedAnchor
from decided.ledger.project import Project
from decided.rules.trees import File, Tree
from decided.support import git

_ID = r"(?ai)(?<![0-9A-Z])0[0-9A-HJKMNP-TV-Z]{25}(?![0-9A-Z])"
_NOT_CODE = (
    r"(?i)\.(?:mdx?|markdown|rst|adoc|txt|jsonl?|ndjson|sarif|[ct]sv|log|snap|patch|diff)\Z"
    r"|(?:\A|/)(?:change(?:log|s)|history|news|release[-_]?notes)(?:\.(?:ya?ml|html))?\Z"
    r"|(?:\A|/)(?:\.changeset|changelog\.d|changelogs|releasenotes)/"
)
"""Prose tells history, and data such as an export lists every decision."""
_CODE_IN_TXT = r"(?:CMakeLists|(?:requirements|constraints)(?:[^/]*|/[^/]*))\.txt\Z"
_CODE_IN_HTML = (
    r"(?is)(<!--.*?(?:-->|\Z)|\{#.*?(?:#\}|\Z)|<(?:script|style)\b(?![^<>]*json).*?(?:</s(?:cript|tyle)|\Z)"
    r")|[^\n][^\n<{]*+"
)
"""The group matches comments, scripts and styles. The rest is prose, or an export's list of decisions."""
_PATTERNS_AT_ONCE = 500
_ID_PREFIX_CHARS = 3
"""Ids start with their time, so one prefix of this length finds about a year of them."""


def files_citing(repository: Path, decision_ids: Collection[str], commit: str | None = None) -> list[str]:
    """The files that may have one of these ids. For speed, `git grep` looks only for their prefixes."""
    starts = {each if each.startswith(WRITTEN_ID_START) else each[:_ID_PREFIX_CHARS] for each in decision_ids}
    search = ["grep", "-z", "-I", "--ignore-case", "--files-with-matches", "--fixed-strings"]
    where = [commit or "--untracked", "--", ":!*.md", ":!*.json", ":!*.jsonl"]
    patterns, found = [f"-e{each}" for each in starts], list[str]()
    for first in range(0, len(patterns), _PATTERNS_AT_ONCE):
        with suppress(git.GitError):  # Git also fails if it finds nothing.
            listed = git.run(repository, *search, *patterns[first : first + _PATTERNS_AT_ONCE], *where)
            found += (path.removeprefix(f"{commit}:") for path in listed.split("\0")[:-1])
    return list(dict.fromkeys(found))


def citations(project: Project, tree: Tree, paths: Iterable[str]) -> Iterator[tuple[str, CitedAnchor]]:
    """Each id in those of the files that are code, with its file's path."""
    code = (
        path
        for path in paths
        if (re.search(_CODE_IN_TXT, path) or not re.search(_NOT_CODE, path))
        and not project.mission_containing((project.root / path).parent)
    )
    for file in tree.read(code):
        if isinstance(file, File) and re.search(rb"0[0-9A-Za-z]{25}", file.text or b""):
            whole = (file.text or b"").decode(errors="replace")
            searched = re.sub(_CODE_IN_HTML, r"\1 ", whole) if file.path.endswith(".html") else whole
            for number, (line, text) in enumerate(
                zip(whole.split("\n"), searched.split("\n"), strict=True), 1
            ):
                for cited in dict.fromkeys(re.findall(_ID, text)):
                    yield file.path, CitedAnchor(number, cited.upper(), cited, line.strip()[:500])
