"""The optional `decided.toml` at the repository's root."""

import re
from collections.abc import Collection, Iterable
from pathlib import Path, PurePosixPath
from typing import Any

from msgspec import Struct

from decided.core import limits
from decided.core.errors import DecisionError, invalid
from decided.core.findings import Kind, Severity
from decided.core.text import decode, one_line
from decided.ledger import files

FILE_NAME = "decided.toml"


class Settings(Struct, frozen=True):
    mission_folders: tuple[str, ...] = ("kitty-specs", "specs")
    documents: tuple[str, ...] = ("spec.md", "plan.md")
    rules_file: str = "DECISION_RULES.md"
    severities: dict[Kind, Severity] = {}


def load(root: Path) -> Settings:
    data = files.read(root, root / FILE_NAME, limits.SETTINGS_BYTES, links=True)
    if data is None:
        return Settings()
    import tomllib

    try:
        table = tomllib.loads(decode(data))
    except (ValueError, RecursionError) as error:
        line = re.search(r"line (\d+)", str(error))
        raise _bad(f"it is not valid TOML: {error}.", line=int(line[1]) if line else None) from None
    values: dict[str, Any] = {}
    for written, value in table.items():
        name = _known("key", written, Settings.__struct_fields__)
        if name in values:
            raise _bad(f"'{name}' is set twice. Keep one.")
        if name == "severities":
            values[name] = _severities(value)
        elif name == "rules_file":
            values[name] = _path(name, value)
            if not values[name].lower().endswith(".md"):
                raise _bad("rules_file must be a Markdown file, ending in .md.")
        else:
            values[name] = _paths(name, value)
    return Settings(**values)


def _severities(table: object) -> dict[Kind, Severity]:
    if not isinstance(table, dict):
        raise _bad('severities must be a table, with lines such as OPEN_DECISION = "error".')
    return {
        Kind(_known("finding", kind, list(Kind))): Severity(_known("severity", str(level), list(Severity)))
        for kind, level in table.items()
    }


def _paths(name: str, value: object) -> tuple[str, ...]:
    listed: Iterable[object] = value if isinstance(value, list) else [value]
    paths = tuple(dict.fromkeys(_path(name, item) for item in listed))
    if not paths:
        raise _bad(f"{name} is empty. Name at least one, or remove the line.")
    return paths


def _path(name: str, value: object) -> str:
    if not isinstance(value, str) or not value.isprintable():
        raise _bad(f'{name} takes paths in quotes, such as "specs".')
    path = PurePosixPath(value.strip().replace("\\", "/"))
    if path.is_absolute() or not path.parts or ":" in value or {"..", ".git"} & set(path.parts):
        raise _bad(f"{name} has '{one_line(value)}', which is not a relative path inside the repository.")
    if any("**" in part and part != "**" for part in path.parts):
        raise _bad(f"{name} has '{one_line(value)}', but ** must be a whole part of a path, as in **/*.md.")
    return str(path)


def _known(what: str, written: str, known: Collection[str]) -> str:
    """The known name that was meant, in any letter case and with hyphens for underscores."""
    from difflib import get_close_matches

    names = {name.lower(): name for name in known}
    wanted = written.strip().lower().replace("-", "_")
    if wanted in names:
        return names[wanted]
    nearest = names[get_close_matches(wanted, names, n=1, cutoff=0)[0]]
    raise _bad(f"unknown {what} '{one_line(written, 60)}'. Did you mean '{nearest}'?", known=list(known))


def _bad(cause: str, **details: object) -> DecisionError:
    return invalid(FILE_NAME, f"{FILE_NAME}: {cause}", path=FILE_NAME, **details)
