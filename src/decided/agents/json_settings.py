"""Editing a JSON settings file that is the user's.

JSON has no room for a mark, and rewriting it loses its layout. So the bytes from before an edit are kept in
the user's state folder, and an uninstall puts them back if nothing else has changed.
"""

import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from decided.agents.plan import Plan
from decided.support.text import decode
from decided.support.user_folders import state_folder

Edit = Callable[[dict[str, Any]], None]


def add(plan: Plan, name: str, edit: Edit, what: str) -> None:
    data = plan.read(name)
    if (edited := _edited(data, edit)) is None:
        plan.fail(
            name,
            "it is not JSON of the usual form",
            "correct it, without comments, and run `decided init` again",
        )
        return
    plan.own(name)
    if edited != _parsed(data):
        plan.write(name, _dumped(edited, data), what)
        # A second edit keeps the copy from before the first.
        if not re.search(rb'decided hook|"decided"', data or b""):
            plan.afterwards(lambda: _keep(_copy_of(plan, name), data))


def remove(plan: Plan, name: str, edit: Edit, what: str) -> None:
    data = plan.peek(name)
    if (edited := _edited(data, edit)) is None or edited == _parsed(data):
        return
    original = None
    with suppress(OSError):
        original = _copy_of(plan, name).read_bytes()
    if original is not None and _pruned(_parsed(original)) == _pruned(edited):
        plan.write(name, original, what)
    else:
        plan.write(name, _dumped(edited, data) if edited else None, what)
    plan.afterwards(lambda: _keep(_copy_of(plan, name), None))


def _edited(data: bytes | None, edit: Edit) -> dict[str, Any] | None:
    settings = _parsed(data)
    with suppress(AttributeError, TypeError):  # Some key holds another type than the agent expects.
        if settings is not None:
            edit(settings)
            return settings
    return None


def _parsed(data: bytes | None) -> dict[str, Any] | None:
    with suppress(ValueError, RecursionError):
        settings = json.loads(decode(data or b"").strip() or "{}")
        return settings if isinstance(settings, dict) else None
    return None


def _pruned(value: object) -> object:
    """Without the empty maps and lists that an uninstall cannot tell from its own."""
    if not isinstance(value, dict):
        return value
    return {key: kept for key, each in value.items() if (kept := _pruned(each)) not in ({}, [])}


def _dumped(settings: dict[str, Any], like: bytes | None) -> bytes:
    indent = re.search(rb'\n([ \t]+)"', like or b"")
    text = json.dumps(settings, indent=indent[1].decode() if indent else 2, ensure_ascii=False) + "\n"
    return text.replace("\n", "\r\n" if b"\r\n" in (like or b"") else "\n").encode(errors="backslashreplace")


def _copy_of(plan: Plan, name: str) -> Path:
    return state_folder() / "originals" / sha256(os.fsencode(plan.real(name))).hexdigest()[:24]


def _keep(path: Path, data: bytes | None) -> None:
    with suppress(OSError):  # Without the copy, an uninstall still gives back the same settings.
        path.unlink(missing_ok=True)
        if data is not None:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(0o600)
            path.write_bytes(data)
