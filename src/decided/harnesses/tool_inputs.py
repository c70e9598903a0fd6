"""What a tool is about to do, from its input. Agents differ here only in how they spell the same few keys."""

import re
from typing import Any, NamedTuple

from decided.core.untyped_json import Row, as_map, as_maps, as_text

_PATH = ("file_path", "filePath", "notebook_path", "path")
_OLD = ("old_string", "oldString", "old_str")
_NEW = ("new_string", "newString", "new_str", "new_source")
_WHOLE = ("content", "contents", "file_text")
_MOST_FILES = 20


class Edit(NamedTuple):
    """What a tool is about to do to one file. `old` is None if `new` is the whole file."""

    path: str
    old: str | None = None
    new: str = ""


def edits(tool_input: Any) -> list[Edit]:
    given = as_map(tool_input)
    found = [
        Edit(path, None, whole)
        if (whole := _text(each, _WHOLE))
        else Edit(path, _text(each, _OLD), _text(each, _NEW))
        for each in as_maps(given.get("edits") or given.get("replacements")) or [given]
        if (path := _text(each, _PATH) or _text(given, _PATH))
    ]
    return found or _in_patch("\n".join(map(as_text, given.values() or [tool_input])))


def questions(tool_input: Any) -> list[str]:
    given = as_map(tool_input)
    asked = (
        _text(each, ("question", "prompt", "message")) for each in as_maps(given.get("questions")) or [given]
    )
    return list(filter(None, asked))


def _in_patch(patch: str) -> list[Edit]:
    """A file that the patch moves counts under both names."""
    heading = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.++)$"
    parts = re.split(heading, patch, maxsplit=_MOST_FILES + 1)[1 : 2 * _MOST_FILES + 1]
    return [
        Edit(path.strip(), *("\n".join(re.findall(rf"(?m)^[{sign}](.*)", body)) for sign in "-+"))
        for path, body in zip(parts[::2], parts[1::2], strict=True)
    ]


def _text(given: Row, keys: tuple[str, ...]) -> str:
    return next((value for value in map(given.get, keys) if value and isinstance(value, str)), "")
