"""reStructuredText and AsciiDoc, rewritten as Markdown line for line, so that line numbers hold.

Only what a reader looks for is rewritten: headings, links, tables of fields, comments and code blocks.
"""

import re
from collections.abc import Callable

_RST_HEADING = re.compile(
    r"(?m)^(?:(?P<over>[-=~*#^+\"'`:.])(?P=over){2,}+[ \t]*+\n[ \t]*+)?"
    r"(?P<title>[^\s].*)\n(?P<under>[-=~*#^+\"'`:.])(?P=under){2,}+[ \t]*+$"
)


def _blank(found: re.Match[str]) -> str:
    return "\n" * found[0].count("\n")


def _from_rst(text: str) -> str:
    levels: dict[tuple[str | None, str], int] = {}

    def heading(found: re.Match[str]) -> str:
        # The format has no fixed signs: each new style of underline is one level deeper.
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


def _from_asciidoc(text: str) -> str:
    text = re.sub(r"(?m)^////+\n(?:(?!////).*\n)*+////+$|^//.*|^\[[^\]\n]*+\]\]?$|^\|===+$", _blank, text)
    text = re.sub(r"(?m)^(?:-{4,}|\.{4,})$", "```", text)
    text = re.sub(r"(?m)^(={1,6}) ", lambda found: "#" * len(found[1]) + " ", text)
    text = re.sub(r"(?m)^(?<=\n\n)\|([^|\n]++)\n\|([^|\n]++)$", r"|\1|\2|\n", text)
    text = re.sub(r"<<([^<>,#\n]++)#?,?([^<>\n]*+)>>", r"[\2](\1)", text)
    return re.sub(r"\b(?:link|xref):([^\s\[]{1,300}+)\[([^\[\]\n]*+)\]", r"[\2](\1)", text)


TO_MARKDOWN: dict[str, Callable[[str], str]] = {
    ".md": str,
    ".markdown": str,
    ".mdx": str,
    ".rst": _from_rst,
    ".adoc": _from_asciidoc,
    ".asciidoc": _from_asciidoc,
}
"""By the ending of a file's name."""
