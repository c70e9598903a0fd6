"""The optional `decided.toml` at the repository's root."""

import re
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

from msgspec import Struct, ValidationError, convert

from decided.core import inputs, limits
from decided.core.errors import DecisionError, invalid
from decided.core.paths import alternatives
from decided.core.text import one_line, snake_case, with_plain_spaces
from decided.support import files

if TYPE_CHECKING:
    from decided.core.findings import Kind, Severity

SETTINGS_FILE = "decided.toml"
VARIABLES = (
    *(f"DECIDED_{name}" for name in ("HOME", "ROOT", "MISSION", "SEMANTIC_MODEL")),
    *(f"DECIDED_MODEL_{name}" for name in ("BACKEND", "URL", "NAME", "API_KEY", "MAX_INPUT_TOKENS")),
    *(f"XDG_{name}_HOME" for name in ("CONFIG", "STATE", "CACHE")),
    *("SPECIFY_REPO_ROOT", "SPECIFY_FEATURE_DIRECTORY", "CLAUDE_CONFIG_DIR", "CODEX_HOME"),
    *("GEMINI_CLI_HOME", "COPILOT_HOME", "XDG_DATA_HOME"),
)
"""The environment variables that affect the MCP server."""
INITIAL_SETTINGS = """\
# New decisions in these missions get files of their own, so that branches which add them never conflict.
loose_missions = ["general"]
"""
"""What `init` adds to the file."""
_PLAIN_QUOTES = str.maketrans("\u201c\u201d\u2018\u2019", "\"\"''")


class CharterQuestion(Struct, frozen=True, forbid_unknown_fields=True):
    question: str
    default: str = ""


class Settings(Struct, frozen=True):
    mission_folders: tuple[str, ...] = ("kitty-specs", "specs")
    documents: tuple[str, ...] = ("spec.md", "plan.md")
    rules_file: str = "DECISION_RULES.md"
    severities: "dict[Kind, Severity]" = {}
    loose_missions: tuple[str, ...] = ()
    decision_folders: tuple[str, ...] | None = None
    """The folders of ADRs. None means the usual places."""
    charter_questions: dict[str, CharterQuestion] = {}
    """The project's own questions for the charter interview, by key."""

    def severity_of(self, kind: "Kind") -> "Severity":
        from decided.core.findings import ERRORS_BY_DEFAULT, Severity

        return self.severities.get(kind, Severity.ERROR if kind in ERRORS_BY_DEFAULT else Severity.WARNING)


def load_settings(root: Path) -> Settings:
    return parse_settings(files.read(root, root / SETTINGS_FILE, limits.SETTINGS_BYTES, links=True))


def parse_settings(data: bytes | None) -> Settings:
    if data is None:
        return Settings()
    # Most repositories have only what `init` wrote, and importing a TOML parser slows every call.
    if data.replace(b"\r\n", b"\n") == INITIAL_SETTINGS.encode():
        return Settings(loose_missions=("general",))
    table = parse_toml(data, _bad)
    values: dict[str, Any] = {}
    for written, value in table.items():
        name = _known("key", written, Settings.__struct_fields__)
        if name in values:
            raise _bad(f"'{name}' is set twice. Keep one.")
        values[name] = _READERS[name](value)
    return Settings(**values)


def has_key(data: bytes, name: str) -> bool:
    return any(
        _known("key", written, Settings.__struct_fields__) == name for written in parse_toml(data, _bad)
    )


def parse_toml(data: bytes, fault: Callable[..., DecisionError]) -> dict[str, Any]:
    """Parse TOML. If it is invalid, try again with curly quotes and no-break spaces made plain."""
    import tomllib

    try:
        text = data.decode("utf-8-sig")
        with suppress(ValueError):
            return tomllib.loads(text)
        return tomllib.loads(with_plain_spaces(text).translate(_PLAIN_QUOTES))
    except UnicodeDecodeError:
        raise fault("it is not in UTF-8, which TOML requires. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        line = re.search(r"line (\d+)", str(error))
        raise fault(f"it is not valid TOML: {error}.", line=int(line[1]) if line else None) from None


def _severities(table: object) -> "dict[Kind, Severity]":
    from decided.core.findings import Kind, Severity  # Most calls have no use for these.

    if not isinstance(table, dict):
        raise _bad('severities must be a table, with lines such as OPEN_DECISION = "error".')
    return {
        Kind(_known("finding", kind, list(Kind))): Severity(_known("severity", str(level), list(Severity)))
        for kind, level in table.items()
    }


def _charter_questions(table: object) -> dict[str, CharterQuestion]:
    example = 'on_call = "Who is on call?" or on_call = {question = "Who is on call?", default = "Nobody"}'
    try:
        given = convert(table, dict[str, str | CharterQuestion])
    except ValidationError:
        raise _bad(f"charter_questions must be a table, with lines such as {example}.") from None
    questions = {}
    for written, each in given.items():
        key, each = snake_case(written), CharterQuestion(each) if isinstance(each, str) else each
        if not re.fullmatch(r"[a-z]\w{0,99}", key, re.ASCII) or key in questions or not each.question.strip():
            advice = "Each needs a key of its own, in letters, digits and _, and some text"
            raise _bad(f"charter_questions has '{one_line(written, 60)}'. {advice}: {example}.")
        questions[key] = each
    return questions


def _mission_names(value: object) -> tuple[str, ...]:
    listed = value if isinstance(value, list) else [value]
    if not all(isinstance(name, str) and name.strip() for name in listed):
        raise _bad('loose_missions takes missions\' names or globs in quotes, such as ["general", "ops-*"].')
    return tuple(str(name).strip() for name in listed)


def _decision_folders(value: object) -> tuple[str, ...]:
    listed = value if isinstance(value, list) else [value]
    return tuple("." if each in (".", "./") else _path("decision_folders", each) for each in listed)


def _rules_file(value: object) -> str:
    if not (path := _path("rules_file", value)).lower().endswith(".md"):
        raise _bad("rules_file must be a Markdown file, ending in .md.")
    return path


def _paths(name: str, value: object) -> tuple[str, ...]:
    listed: Iterable[object] = value if isinstance(value, list) else [value]
    paths = tuple(dict.fromkeys(each for item in listed for each in alternatives(_path(name, item))[::-1]))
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
    return inputs.known_name(what, written, known, _bad)


def _bad(cause: str, **details: object) -> DecisionError:
    return invalid(SETTINGS_FILE, f"{SETTINGS_FILE}: {cause}", path=SETTINGS_FILE, **details)


_READERS: dict[str, Callable[[object], object]] = {
    "mission_folders": partial(_paths, "mission_folders"),
    "documents": partial(_paths, "documents"),
    "rules_file": _rules_file,
    "severities": _severities,
    "loose_missions": _mission_names,
    "decision_folders": _decision_folders,
    "charter_questions": _charter_questions,
}
