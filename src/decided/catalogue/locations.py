"""Finding a repository's ADRs, and converting reStructuredText and AsciiDoc ones to Markdown.

Every query uses this module, so it imports no reader. Conversion covers only what a reader looks for:
headings, links, tables of fields, comments and code blocks.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from decided.support import files, git

READER_NAMES = ("adr", "research", "clarifications", "log")
"""What a document's decision may have as its `source`. Of copies in several homes, the earlier's is shown."""
MISSION_DOCUMENTS = {"research.md": "research", "spec.md": "clarifications"}
"""The files of a mission that may hold decisions, each with its reader."""
_RECORDS = (
    r"(?i)\.?(?:\d+[-_ ])?(?:adrs?|"
    r"(?:architectur(?:e|al)|design)?[-_ ]?decisions?(?:[-_ ]?(?:records?|log))?)"
)
_DOCUMENTATION = r"(?i)docs?|documentation|architecture|design|dev|developers?|development|engineering|source"
_NOT_THE_PROJECTS_OWN = (
    r"(?i)(?:^|/)(?:tests?|testdata|fixtures?|examples?|samples?|templates?|vendor|third.party|node_modules)/"
)
_NAMED_AS_A_RECORD = r"(?i)adr[-_]?\d"
_DEEPEST = 3
_RST_HEADING = re.compile(
    r"(?m)^(?:(?P<over>[-=~*#^+\"'`:.])(?P=over){2,}+[ \t]*+\n[ \t]*+)?"
    r"(?P<title>[^\s].*)\n(?P<under>[-=~*#^+\"'`:.])(?P=under){2,}+[ \t]*+$"
)


class Home(NamedTuple):
    """Documents that are read together, since they may refer to each other. Paths start at the root."""

    path: str
    """The one file, or the folder that holds them."""
    reader: str
    files: tuple[str, ...]


def homes(root: Path, places: Iterable[str], decision_folders: Sequence[str] | None) -> list[Home]:
    """Find the homes outside missions: at the usual places, and at the `places` that git tracks."""
    if decision_folders is None:
        folders = {*usual_folders(root), *places}
    else:
        matches = (root.glob(each) if each != "." else [root] for each in decision_folders)
        folders = {files.relative(root, path) for paths in matches for path in paths}
    found, seen = [], set[Path]()
    for folder in sorted(each for each in folders if files.is_inside(root, root / each)):
        listed = records_in(root, folder) if decision_folders is None else files_under(root / folder)
        if records := [path for path in listed if path not in seen]:
            seen.update(records)
            found.append(Home(folder, "adr", tuple(files.relative(root, path) for path in records)))
    return found


def watched_folders(root: Path) -> Iterator[str]:
    """Yield folders, from the root. One of them changes when an untracked document appears in a home."""
    yield from ("", "doc", "docs")


def lasting_path(reader: str, path: str) -> str:
    """What a document's path has in common with those that its tool later moves it to, as by archiving."""
    return path


def is_named_for_records(folder_name: str) -> bool:
    return re.fullmatch(_RECORDS, folder_name) is not None


def usual_folders(root: Path, start: str = "") -> Iterator[str]:
    """The folders named like `adr` or `decisions`, at the root or inside those named like `docs`."""
    with suppress(OSError), os.scandir(root / start) as listing:
        for name in [entry.name for entry in listing if entry.is_dir(follow_symlinks=False)]:
            if is_named_for_records(name):
                yield start + name
            elif re.fullmatch(_DOCUMENTATION, name) and start.count("/") < _DEEPEST:
                yield from usual_folders(root, f"{start}{name}/")


def tracked_places(root: Path) -> list[str]:
    """`places_among` the files that git tracks. The caller keeps the result until git's index changes."""
    patterns = [f":(icase)*{word}*" for word in ("adr", "decision")]
    try:
        return places_among(git.run(root, "ls-files", "-z", "--", *patterns).split("\0"))
    except git.GitError:
        return []


def places_among(paths: Iterable[str]) -> list[str]:
    """The files and folders, at any depth, in which these paths may make a home. It looks at no file."""
    found = set()
    for path in (PurePosixPath(each) for each in paths if each.lower().endswith(tuple(TO_MARKDOWN))):
        named = [folder for folder in path.parents if is_named_for_records(folder.name)]
        if named and _is_a_document(path.name):
            found.add(str(named[-1]))
        elif re.match(_NAMED_AS_A_RECORD, path.name) and path.parent.name:
            found.add(str(path.parent))
    return sorted(each for each in found if each.isprintable() and not re.search(_NOT_THE_PROJECTS_OWN, each))


def records_in(root: Path, folder: str) -> list[Path]:
    """List the ADRs in a folder. Unless the folder is named for ADRs, only files named like one count."""
    is_all_records = is_named_for_records(PurePosixPath(folder).name)
    return [
        path
        for path in files_under(root / folder)
        if is_all_records or re.match(_NAMED_AS_A_RECORD, path.name)
    ]


def _from_asciidoc(text: str) -> str:
    text = re.sub(r"(?m)^////+\n(?:(?!////).*\n)*+////+$|^//.*|^\[[^\]\n]*+\]\]?$|^\|===+$", _blank, text)
    text = re.sub(r"(?m)^(?:-{4,}|\.{4,})$", "```", text)
    text = re.sub(r"(?m)^(={1,6}) ", lambda found: "#" * len(found[1]) + " ", text)
    text = re.sub(r"(?m)^(?<=\n\n)\|([^|\n]++)\n\|([^|\n]++)$", r"|\1|\2|\n", text)
    text = re.sub(r"<<([^<>,#\n]++)#?,?([^<>\n]*+)>>", r"[\2](\1)", text)
    return re.sub(r"\b(?:link|xref):([^\s\[]{1,300}+)\[([^\[\]\n]*+)\]", r"[\2](\1)", text)


def _from_rst(text: str) -> str:
    levels: dict[tuple[str | None, str], int] = {}

    def heading(found: re.Match[str]) -> str:
        # The format has no fixed character for each level: each new style of underline is one level deeper.
        level = levels.setdefault((found["over"], found["under"]), len(levels) + 1)
        above = "\n" if found["over"] else ""
        return f"{above}{'#' * min(level, 6)} {found['title'].strip()}\n"

    text = re.sub(r"(?m)^#(?=[. ])", "-", text)  # An automatically numbered item is no heading.
    text = _RST_HEADING.sub(heading, text)
    text = re.sub(r"(?m)^\.\.(?: (?!\S+::).*)?$(?:\n[ \t]++\S.*)*+", _blank, text)
    text = re.sub(r"(?m)^\.\. [\w:-]++(?<=::).*", "", text)
    text = re.sub(r"(?m)^[ \t]++\* - (.*)\n[ \t]++- (.*)", r"| \1 | \2 |\n", text)
    text = re.sub(r":(?:doc|ref):`(?:[^`<>\n]*+<)?([^`<>\n]++)>?`", r"[\1](\1.rst)", text)
    return re.sub(r"`([^`<>\n]++)<([^`<>\n]++)>`__?", r"[\1](\2)", text)


def _blank(found: re.Match[str]) -> str:
    return "\n" * found[0].count("\n")


TO_MARKDOWN: dict[str, Callable[[str], str]] = {
    ".md": str,
    ".markdown": str,
    ".mdx": str,
    ".rst": _from_rst,
    ".adoc": _from_asciidoc,
    ".asciidoc": _from_asciidoc,
}
"""The converter for each file extension."""


def files_under(folder: Path, endings: tuple[str, ...] = tuple(TO_MARKDOWN)) -> Iterator[Path]:
    """Yield documents by name, skipping hidden folders, links to folders and the pages of a ledger."""
    for top, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "node_modules")
        for name in sorted(names):
            if name.lower().endswith(endings) and _is_a_document(name):
                yield Path(top, name)


def _is_a_document(name: str) -> bool:
    return name.isprintable() and not re.fullmatch(r"DM-\w+\.md", name)
