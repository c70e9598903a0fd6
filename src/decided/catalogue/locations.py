"""Finding the documents that hold decisions, and converting reStructuredText and AsciiDoc to Markdown.

Every query uses this module, so it imports no reader. Conversion covers only what a reader looks for:
headings, links, tables of fields, comments and code blocks.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from decided.support import files, git

READER_NAMES = (
    *("adr", "rfc", "research", "clarifications", "log"),
    *("openspec", "gsd", "bmad", "kiro", "memory-bank"),
)
"""What a document's decision may have as its `source`. Of copies in several homes, the earlier's is shown."""
MISSION_DOCUMENTS = {"research.md": "research", "spec.md": "clarifications"}
"""The files of a mission that may hold decisions, each with its reader."""
_RECORDS = (
    r"\.?(?:\d+[-_ ])?(?:adrs?|"
    r"(?:architectur(?:e|al)|design)?[-_ ]?decisions?(?:[-_ ]?(?:records?|log))?)"
)
LOG_NAME = (
    r"[._]?(?:\d\d?[-_])?(?:(?:architectur(?:e|al)|design|tech|technical|key|project|product|engineering"
    r"|implementation)[-_ ]?){0,2}(?:decisions?|adrs?)(?:[-_ ]?(?:log|records?|register|journal))?\.\w+"
)
"""The name of a file that holds nothing but decisions."""
RFC_STAGES = "text|accepted|approved|active|implemented|completed|final|proposed|drafts?|rejected|withdrawn"
_HOMES = (
    ("openspec", r"openspec/changes/(?:archive/)?[^/]+/design\.md"),
    ("kiro", r"\.kiro/(?:specs/(?:[^/]+/){1,2}design|steering/(?:tech|architecture))\.md"),
    ("gsd", r"(?P<home>\.planning)/(?:project|state|decisions|(?:[^/]+/){2,3}[^/]*(?:context|summary))\.md"),
    (
        "bmad",
        r"(?P<home>_bmad-output)/(?:[^/]+/){0,3}(?:architecture(?:[^/]*|/[^/]+)|\.?decision-log)\.md",
    ),
    ("memory-bank", r"\.?memory[-_]?bank/decision[-_]?log\.md"),
    ("log", rf"(?!\d){LOG_NAME}"),
    ("adr", rf"(?P<home>{_RECORDS})/.+"),
    ("rfc", r"(?P<home>rfcs?)/(?:[^/]+/){0,2}[^/]+"),
    ("rfc", rf"^(?P<home>)(?:{RFC_STAGES})/\d+-[^/]+"),
    ("adr", r"(?<=/)(?P<home>)adr[-_]?\d[^/]*"),
    ("log", rf"{LOG_NAME}|(?:[a-z][^/]*[-_.])?decision(?:s|[-_]?log)(?:[-_][^/]*)?\.md"),
    ("log", r"(?:claude|agents|gemini|design|(?:[a-z]+[-_]){0,2}architecture)\.md"),
)
"""Where to look: a reader, and how the path ends. The first match counts.

The group `home` ends the folder whose files are read together. Without it, the file is a home of its own.
"""
_TOOLS = r"openspec|\.kiro|\.planning|_bmad-output"
_HIDDEN_HOMES = (".kiro", ".planning", ".archgate", ".gsd", ".memory-bank")
_DOCUMENTATION = r"docs?|documentation|architecture|design|dev|developers?|development|engineering|source"
_NOT_THE_PROJECTS_OWN = (
    r"(?:^|/)(?:(?:[^/]*[-_.])?(?:tests?|testdata|fixtures?|examples?|samples?|templates?)_*|e2e"
    r"|vendor(?:ed)?|third.party|node_modules|site-packages|skills|get-shit-done|[._]?bmad(?:-core)?"
    r"|\.(?:agents?|claude|codex|cursor|gemini|opencode|windsurf|roo|kilocode|qwen))/"
)
_NOTES_ON_A_RECORD = (
    r"(?:(?:analysis|reviews?|critiques?|notes|sessions)/adr[^/]*"
    r"|adr[-_]?\d[^/]*[-_](?:debate|review|critique|notes|feedback|checklist)(?:[-_]log)?\.\w+)$"
)
_WORDS_IN_PATHS = (
    *("adr", "decision", "design.md", "architecture", "rfc", ".planning/", ".kiro/"),
    *("claude.md", "agents.md", "gemini.md"),
)
"""Every home's path holds one of these, but for RFCs at the root. Most paths are ruled out by them."""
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
    if decision_folders is not None and not decision_folders:
        return []
    usual = dict(_usual_folders(root))
    paths = {f"{folder}{name}" for folder, names in usual.items() for name in names}
    for place in places:
        if place not in paths and f"{place}/" not in usual:
            paths.update(_documents_at(root, place))
    found = {
        path: home
        for path in paths
        if (home := _own_home_of(path)) and (home.reader != "adr" or decision_folders is None)
    }
    for link in sorted(path for path in found if os.path.islink(f"{root}/{path}")):
        # Its target is read instead, unless it is in a home already, as AGENTS.md is beside CLAUDE.md.
        home, target = found.pop(link), Path(os.path.realpath(root / link))
        if target.suffix.lower() in TO_MARKDOWN and files.is_inside(root, target):
            found.setdefault(files.relative(root, target), home)
    matches = (root.glob(each) if each != "." else [root] for each in decision_folders or ())
    for named in sorted({files.relative(root, path) for each in matches for path in each}):
        for path in _documents_at(root, named):
            if not _is_a_missions(root / path):
                home = home_of(path)
                found.setdefault(path, home if home and home.reader != "adr" else Home(named, "adr", ()))
    together: dict[str, list[str]] = {}
    for path in sorted(found):
        together.setdefault(found[path].path, []).append(path)
    return [Home(path, found[held[0]].reader, tuple(held)) for path, held in sorted(together.items())]


def home_of(path: str) -> Home | None:
    """The home that a file at this path from the root belongs to, without its files. It looks at no file."""
    return found[0] if (found := _match(path)) else None


def watched_folders(root: Path) -> Iterator[str]:
    """Yield folders, from the root. One of them changes when an untracked document appears in a home."""
    return (folder.removesuffix("/") for folder, _ in _usual_folders(root))


def lasting_path(reader: str, path: str) -> str:
    """What a document's path has in common with those that its tool later moves it to, as by archiving."""
    moved = {
        "openspec": r"(?<=changes/)(?:archive/)?(?:\d{4}-\d\d-\d\d-)?",
        "kiro": r"(?<=specs/)(?:[^/]+/)?(?:\d{4}-\d\d-\d\d-)?(?=[^/]+/[^/]+$)",
        "gsd": r"(?<=\.planning/)(?:[^/]+/)+(?=[^/]+/[^/]+$)",
        "rfc": rf"(?<![^/])(?:{RFC_STAGES}|archived?)/",
    }
    return re.sub(f"(?i){moved[reader]}", "", path) if reader in moved else path


def is_named_for_records(folder_name: str) -> bool:
    return re.fullmatch(_RECORDS, folder_name.lower()) is not None


def is_a_tools_file(path: str) -> bool:
    """Whether a path is inside a planning tool's folder, where only the files in `_HOMES` hold decisions."""
    return re.search(rf"(?:^|/)(?:{_TOOLS})/", path.lower()) is not None


def tracked_places(root: Path) -> list[str]:
    """`places_among` the files that git tracks. The caller keeps the result until git's index changes."""
    patterns = [f":(icase)*{ending}" for ending in TO_MARKDOWN]
    try:
        return places_among(git.run(root, "ls-files", "-z", "--", *patterns).split("\0"))
    except git.GitError:
        return []


def places_among(paths: Iterable[str]) -> list[str]:
    """The files and folders, at any depth, in which these paths may make a home. It looks at no file."""
    found = set()
    for path in paths:
        if home := _own_home_of(path):
            is_a_folder_of_records = home.reader in ("adr", "rfc") and home.path != "."
            found.add(home.path if is_a_folder_of_records else path)
    return sorted(found)


def _match(path: str) -> tuple[Home, str] | None:
    """A file's home, and the folders above the part of its path that `_HOMES` names."""
    lower = path.lower()
    if not (lower.endswith(tuple(TO_MARKDOWN)) and _is_a_document(path)):
        return None
    if not any(word in lower for word in _WORDS_IN_PATHS) and not re.match(RFC_STAGES, lower):
        return None
    for reader, ending in _HOMES:
        if found := re.search(rf"(?i)(?<![^/])(?:{ending})$", path):
            above = path[: found.start()].lower()
            if found.re.groups:
                return Home(path[: found.end("home")].removesuffix("/") or ".", reader, ()), above
            if not is_a_tools_file(above) or "decision" in lower.rpartition("/")[2]:
                return Home(path, reader, ()), above
    return None


def _own_home_of(path: str) -> Home | None:
    """Like `home_of`, but None for a fixture, a template, another project's file, or notes about an ADR."""
    if (found := _match(path)) is None:
        return None
    home, above = found
    is_loose = home.reader == "adr" and not is_named_for_records(home.path.rpartition("/")[2])
    if re.search(_NOT_THE_PROJECTS_OWN, above) or (is_loose and re.search(_NOTES_ON_A_RECORD, path.lower())):
        return None
    return home


def _usual_folders(
    root: Path, folder: str = "", levels: int | None = None
) -> Iterator[tuple[str, list[str]]]:
    """Yield the root, folders like `docs`, and the homes in those, each with the names of its files.

    A folder ends in a slash. Inside a home, `levels` says how much deeper its documents may be.
    """
    entries: list[os.DirEntry[str]] = []
    with suppress(OSError), os.scandir(f"{root}/{folder}") as listing:
        entries = list(listing)
    folders = {entry.name for entry in entries if entry.is_dir(follow_symlinks=False)}
    yield folder, [entry.name for entry in entries if entry.name not in folders]
    for name in folders:
        inner, lower = f"{folder}{name}/", name.lower()
        if levels is not None:
            if levels and _may_be_entered(name):
                yield from _usual_folders(root, inner, levels - 1)
        elif is_named_for_records(name):
            yield from _usual_folders(root, inner, 3 * _DEEPEST)
        elif name in _HIDDEN_HOMES or re.fullmatch(rf"{_TOOLS}|rfcs?|memory[-_]?bank", lower):
            yield from _usual_folders(root, inner, _DEEPEST)
        elif re.fullmatch(_DOCUMENTATION, lower) and folder.count("/") < _DEEPEST:
            yield from _usual_folders(root, inner)
        elif not folder and re.fullmatch(RFC_STAGES, lower):
            yield from _usual_folders(root, inner, 0)


def _documents_at(root: Path, place: str) -> list[str]:
    path = root / place
    if not files.is_inside(root, path):
        return []
    return [place] if os.path.isfile(path) else [files.relative(root, each) for each in files_under(path)]


def _is_a_missions(path: Path) -> bool:
    siblings = (path.with_name(name) for name in ("spec.md", "meta.json"))
    return path.name in MISSION_DOCUMENTS and any(map(os.path.exists, siblings))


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
    """Yield documents by name, skipping most hidden folders, links to folders and the pages of a ledger."""
    for top, folders, names in os.walk(folder):
        folders[:] = sorted(filter(_may_be_entered, folders))
        for name in sorted(names):
            if name.lower().endswith(endings) and _is_a_document(name):
                yield Path(top, name)


def _may_be_entered(name: str) -> bool:
    is_hidden = name.startswith(".") and name not in _HIDDEN_HOMES and not is_named_for_records(name)
    return not is_hidden and name != "node_modules"


def _is_a_document(path: str) -> bool:
    return path.isprintable() and not re.fullmatch(r"DM-\w+\.md", path.rpartition("/")[2])
