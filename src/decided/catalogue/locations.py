"""Finding a repository's ADRs, and converting reStructuredText and AsciiDoc ones to Markdown.

Every query uses this module, so it imports no reader. Conversion covers only what a reader looks for:
headings, links, tables of fields, comments and code blocks.
"""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from decided.support import git

MISSION_DOCUMENTS = ("research.md", "spec.md")
"""The files of a mission that may hold decisions."""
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


def tracked_folders(root: Path) -> list[str]:
    """The folders of ADRs at any depth, such as each package's own, as far as git tracks them."""
    patterns = [f":(icase)*{word}*" for word in ("adr", "decision")]
    try:
        paths = git.run(root, "ls-files", "-z", "--", *patterns).split("\0")
    except git.GitError:
        return []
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
