"""The names by which a decision's text and a file can point at each other."""

import re
from collections.abc import Iterator
from unicodedata import normalize

from decided.support.words import FILLERS, words

_TOKEN = re.compile(r"(?<![\w@.-])[\w@.-]++(?:/[\w@.-]++)*+")
_LOOKS_LIKE_CODE = re.compile(r"[A-Za-z\d]_[A-Za-z\d]|[a-z\d][A-Z]")
_IN_BACKTICKS = re.compile(r"`(\w++)(?:\(\))?`|\b(\w++)\(\)")
_MODIFIERS = r"export|default|pub(?:\(\w+\))?|public|private|internal|static|final|abstract|async|data|sealed"
_KINDS = "def|class|function|func|fn|fun|interface|type|struct|enum|trait|record|module|const|let|var|val"
_DEFINITION = re.compile(
    rf"(?m)^(?:([ \t]*+)(?:(?:{_MODIFIERS}) )*+({_KINDS}) (?:\([^()\n]{{0,80}}\) )?(\w++)"
    r"|([A-Z_][A-Z\d_]++) ?[:=])"
)
_VARIABLES = ("const", "let", "var", "val")
_RECORD_NUMBER = r"(\d{4}-\d\d-\d\d(?:-\d{1,2}\b)?|\d++)"
_RECORD_CITATION = re.compile(rf"(?i)\badrs?(?:[ _#-]{{0,2}}|/(?:[\w.-]{{1,30}}/)?){_RECORD_NUMBER}")
_DECISION_ID = re.compile(r"(?<![0-9A-Za-z])[0-7][0-9A-HJKMNP-TV-Z]{25}(?![0-9A-Za-z])")


def in_decision(*texts: str | None) -> set[str]:
    """The paths, dotted modules and symbols that a decision's text names."""
    text = normalize("NFC", "\n".join(filter(None, texts)))
    found = {name for pair in _IN_BACKTICKS.findall(text) for name in pair if len(name) > 3}
    for token in set(_TOKEN.findall(text)):
        if token.isalpha() and token[1:].islower():  # Most are plain words.
            continue
        name = token.rstrip(".-").removeprefix("./")
        if "/" in name or "." in name:
            found.add(name)
        if "/" not in name:
            found.update(part for part in re.split("[.-]", name) if is_distinctive(part))
    return found


def is_distinctive(name: str) -> bool:
    """Whether a name is plainly code, as `retry_policy` and `RetryPolicy` are, and not a word."""
    return _LOOKS_LIKE_CODE.search(name) is not None


def of_path(path: str) -> Iterator[tuple[str, str]]:
    """Yield each way to write a path, longest first, with the suffix of the path that it stands for."""
    parts = path.split("/")
    for start in range(len(parts)):
        ending = "/".join(parts[start:])
        if "/" in ending or "." in ending:  # A bare word such as `cache` is in too many texts.
            yield ending, ending
        if ending.endswith(".py") and "." in (
            module := re.sub(r"(?:/__init__)?\.py$", "", ending).replace("/", ".")
        ):
            yield module, ending


def defined_in(text: str) -> dict[str, bool]:
    """Map each symbol that source code defines to whether it is defined at the top level."""
    found: dict[str, bool] = {}
    for indent, kind, name, constant in _DEFINITION.findall(text):
        if not (indent and kind in _VARIABLES):
            found[name or constant] = found.get(name or constant, False) or not indent
    return found


def ids_in(text: str) -> set[str]:
    return set(_DECISION_ID.findall(text))


def of_record(file_name: str) -> set[str]:
    """The name under which code cites an ADR, from the number or the date that starts its file's name."""
    return {_record_name(number) for number in re.findall(rf"(?i)\A(?:adr[_-]?)?{_RECORD_NUMBER}", file_name)}


def records_cited_in(text: str) -> set[str]:
    return {_record_name(number) for number in _RECORD_CITATION.findall(text)}


def words_in(code: str) -> list[str]:
    """Split code into meaningful words. `retryPolicy` and `retry_policy` each give two."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", code)
    return [word for word in words(spaced) if len(word) > 2 and word not in FILLERS and not word.isdigit()]


def _record_name(number: str) -> str:
    return f"ADR {number.lstrip('0')}"
