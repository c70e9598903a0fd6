"""Git's conflict markers: reading the versions back out of them, and writing them."""

import codecs
import json
import re
from contextlib import suppress
from typing import Any

from decided.support import files
from decided.support.files import decode

_MARKER = re.compile(rb"(<{7,}|\|{7,}|>{7,})(?: .*)?|(={7,})")
_MAX_NESTING = 3


def versions(data: bytes, depth: int = 0) -> list[bytes]:
    """Each side of the conflicts, with the text around them. A conflict that was committed can be nested."""
    if depth >= _MAX_NESTING or not files.conflict_line(data):
        return [data]
    ours: list[bytes] = []
    theirs: list[bytes] = []
    targets = {b"<": [ours], b"|": [], b"=": [theirs], b">": [ours, theirs]}
    part, nesting = b">", 0
    for line in data.removeprefix(codecs.BOM_UTF8).splitlines():
        marker = line[:1] if _MARKER.fullmatch(line) else None
        nesting += marker == b"<"
        if (
            marker
            and nesting == 1
            and (marker == b">" or b">|=".find(marker) > b">|=".find(part) or part == b">")
        ):
            part = marker
        else:
            for target in targets[part]:
                target.append(line + b"\n")
        nesting -= marker == b">" and nesting > 0
    return [version for side in (ours, theirs) for version in versions(b"".join(side), depth + 1)]


def marked(ours: bytes, theirs: bytes) -> bytes:
    """Both whole files between one set of conflict markers, so that `repair` can recover each exactly."""
    return b"<<<<<<< ours\n%b\n=======\n%b\n>>>>>>> theirs\n" % (ours.rstrip(), theirs.rstrip())


def json_object(data: bytes) -> dict[str, Any] | None:
    """The JSON object in one side of a conflict, where git may have left a comma too many or too few."""
    lines = [line.strip().removesuffix(b",") for line in data.splitlines() if line.strip()]
    recomposed = b"".join(
        line if line.endswith((b"[", b"{")) or following.startswith((b"]", b"}")) else line + b","
        for line, following in zip(lines, [*lines[1:], b"}"], strict=False)
    )
    for attempt in (data, recomposed):
        try:
            value = json.loads(attempt)
        except (ValueError, RecursionError):
            continue
        return value if isinstance(value, dict) else None
    return None


def whole_object(data: bytes) -> dict[str, Any] | None:
    """The JSON object in a file that no merge has damaged, in whichever encoding an editor saved it."""
    with suppress(ValueError, RecursionError):
        value = json.loads(decode(data), object_pairs_hook=refuse_repeated_keys)
        return value if isinstance(value, dict) else None
    return None


def refuse_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A hook for `json`, which refuses an object that holds the keys of both sides of a conflict."""
    if len(unique := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return unique
