"""Finding the lines of code that cite a decision by its id."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from decided.core.ids import WRITTEN_ID_START
from decided.gate.scanner import CitedAnchor
from decided.ledger.project import Project
from decided.rules.trees import File, Tree
from decided.support import git

_ID = r"(?<![0-9A-Za-z])0[0-9A-HJKMNP-TV-Z]{25}(?![0-9A-Za-z])"
_NOT_CODE = (
    r"(?i)\.(?:mdx?|markdown|rst|adoc|txt|jsonl?|ndjson|sarif|[ct]sv|log|snap|patch|diff)\Z"
    r"|(?:\A|/)(?:change(?:log|s)|history|news|release[-_]?notes)(?:\.(?:ya?ml|html))?\Z"
    r"|(?:\A|/)(?:\.changeset|changelog\.d|changelogs|releasenotes)/"
)
"""Prose tells history, and data such as an export lists every decision."""
_SHARED_BY_A_YEARS_IDS = 3


def files_citing(repository: Path, decision_ids: Collection[str], commit: str | None = None) -> list[str]:
    """The files that may have one of these ids, by one `git grep`. It is given few patterns, for speed."""
    starts = {
        each if each.startswith(WRITTEN_ID_START) else each[:_SHARED_BY_A_YEARS_IDS] for each in decision_ids
    }
    search = [
        "grep",
        "-z",
        "-I",
        "--files-with-matches",
        "--fixed-strings",
        "-f",
        "-",
        commit or "--untracked",
    ]
    found = b""
    with suppress(git.GitError):  # Git also fails if it finds nothing.
        if starts:
            found = b"".join(
                git.streamed(repository, [*search, "--", ":!*.md", ":!*.json*"], "\n".join(starts))
            )
    return [path.removeprefix(f"{commit}:") for path in os.fsdecode(found).split("\0")[:-1]]


def citations(project: Project, tree: Tree, paths: Iterable[str]) -> Iterator[tuple[str, CitedAnchor]]:
    """Each id in those of the files that are code, with its file's path. In HTML it must be in a comment."""
    missions = tuple(f"{folder}/" for folder in project.settings.mission_folders)
    code = (path for path in paths if not path.startswith(missions) and not re.search(_NOT_CODE, path))
    for file in tree.read(code):
        if isinstance(file, File) and re.search(rb"0[0-9A-Z]{25}", file.text or b""):
            for number, line in enumerate((file.text or b"").decode(errors="replace").split("\n"), 1):
                text = line.partition("<!--")[2] if file.path.endswith(".html") else line
                for cited in dict.fromkeys(re.findall(_ID, text)):
                    yield file.path, CitedAnchor(number, cited, cited, line.strip()[:500])
