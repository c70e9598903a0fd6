"""Adding our hooks and our MCP server to an agent's settings, without changing its other settings.

JSON has no comments to mark our entries, and rewriting it loses its layout. So the bytes from before an edit
are kept in the user's state folder, and an uninstall puts them back if nothing else has changed.
"""

import json
import os
import re
import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any

from decided.agents import blocks, templates
from decided.agents.plan import Plan
from decided.core.untyped_json import Row, as_map
from decided.harnesses.harness import Harness, Hooks, McpSettings, claude_style_entry
from decided.support import seals
from decided.support.files import decode
from decided.support.user_folders import state_folder

_PROGRAM = "decided hook"
_TIMEOUT, _CAPTURE_TIMEOUT = 30, 3
"""A capture hook returns at once, and Codex allows the end of a session 3 seconds at most."""
Entry = tuple[str, Row]
"""An event, and what the hooks file lists under it."""
Edit = Callable[[dict[str, Any]], None]


def is_wired(plan: Plan, agent: Harness) -> bool:
    return bool(agent.hooks and _PROGRAM.encode() in (plan.peek(agent.hooks.file) or b""))


def install(plan: Plan, agent: Harness, *, capture: bool, watch_shell: bool) -> None:
    if (hooks := agent.hooks) and hooks.plugin:
        blocks.put_file(plan, hooks.file, templates.text(hooks.plugin), "the plugin")
    elif hooks:
        note = f"added the hooks; {hooks.next_step}" if hooks.next_step else "added the hooks"
        entries = list(hook_entries(hooks, capture=capture, watch_shell=watch_shell))
        _add(plan, hooks.file, partial(_add_hooks, hooks, entries), note)
    for mcp in agent.mcp:
        _install_server(plan, mcp)


def uninstall(plan: Plan, agent: Harness) -> None:
    for mcp in agent.mcp:
        _uninstall_server(plan, mcp)
    if (hooks := agent.hooks) and hooks.plugin:
        blocks.remove_file(plan, hooks.file, "the plugin")
    elif hooks:
        _remove(plan, hooks.file, partial(_remove_hooks, hooks), "removed the hooks")


def hook_entries(hooks: Hooks, *, capture: bool, watch_shell: bool) -> Iterator[Entry]:
    yield hooks.start_event, hooks.entry(None, _TIMEOUT)
    yield hooks.edit_event, hooks.entry("|".join(hooks.edit_tools), _TIMEOUT)
    if hooks.question_tools:
        yield hooks.tool_event, hooks.entry("|".join(hooks.question_tools), _TIMEOUT)
    if hooks.shell_tools and watch_shell:
        entry = hooks.entry("|".join(hooks.shell_tools), _TIMEOUT)
        if hooks.shell_filter:
            entry["hooks"][0]["if"] = hooks.shell_filter
        yield hooks.tool_event, entry
    for event in hooks.capture_events if capture else ():
        yield event, hooks.entry(None, _CAPTURE_TIMEOUT)


def _upgrade(hooks: Hooks, settings: Row) -> None:
    """Rewrite the entries that earlier releases wrote."""
    for event, entry in hook_entries(hooks, capture=True, watch_shell=True):
        listed = settings.get("hooks", {}).get(event, [])
        seconds = _CAPTURE_TIMEOUT if event in hooks.capture_events else _TIMEOUT
        commands = _PROGRAM, *hooks.earlier_commands
        earlier = [claude_style_entry(command, entry.get("matcher"), seconds) for command in commands]
        listed[:] = [entry if each in earlier else each for each in listed]


def _add_hooks(hooks: Hooks, wanted: list[Entry], settings: Row) -> None:
    if hooks.version:
        settings.setdefault("version", hooks.version)
    _upgrade(hooks, settings)
    own = [entry for _, entry in hook_entries(hooks, capture=True, watch_shell=True)]
    for event, entry in wanted:
        listed = settings.setdefault("hooks", {}).setdefault(event, [])
        # Do not add a second hook beside one that the user has adjusted, say with a path or a timeout.
        adjusted = (each for each in listed if each not in own and _PROGRAM in json.dumps(each))
        if entry not in listed and not any(_overlap(each, entry) for each in adjusted):
            listed.append(entry)


def _overlap(one: Row, other: Row) -> bool:
    """Whether two entries run for some of the same tools. An entry with no matcher runs for all tools."""
    ours, theirs = (set(re.findall(r"\w+", each.get("matcher") or "")) for each in (one, other))
    return not ours or not theirs or not ours.isdisjoint(theirs)


def _remove_hooks(hooks: Hooks, settings: Row) -> None:
    _upgrade(hooks, settings)
    listed = settings.get("hooks", {})
    for event, entry in hook_entries(hooks, capture=True, watch_shell=True):
        if entry in listed.get(event, []):
            listed[event].remove(entry)
            _drop_if_empty(listed, event)
            _drop_if_empty(settings, "hooks")
            if settings == {"version": hooks.version}:
                settings.clear()


def _install_server(plan: Plan, mcp: McpSettings) -> None:
    if mcp.syntax == "json":
        _add(plan, mcp.file, partial(_add_server, mcp), "added the MCP server")
        return
    # These few values read the same in JSON and in TOML.
    lines = [
        f"[{mcp.key}.decided]",
        *(f"{key} = {json.dumps(value)}" for key, value in mcp.server.items()),
        "",
    ]
    table = "\n".join(lines)
    if _toml(f"{blocks.users_text(plan, mcp.file, seals.HASH) or ''}\n{table}"):
        blocks.put(plan, mcp.file, seals.HASH, table, "the MCP server")
    else:
        plan.leave(mcp.file, f"it is not valid TOML, or sets {mcp.key}.decided or all servers itself")


def _uninstall_server(plan: Plan, mcp: McpSettings) -> None:
    if mcp.syntax == "json":
        _remove(plan, mcp.file, partial(_remove_server, mcp), "removed the MCP server")
    elif blocks.has_mark(plan.peek(mcp.file) or b""):
        if "decided" in as_map(_toml(blocks.users_text(plan, mcp.file, seals.HASH) or "").get(mcp.key)):
            plan.leave(mcp.file, f"you have added to {mcp.key}.decided; remove that and run this again")
        else:
            blocks.remove(plan, mcp.file, seals.HASH, "the MCP server")


def _add_server(mcp: McpSettings, settings: Row) -> None:
    settings.setdefault(mcp.key, {}).setdefault("decided", mcp.server)


def _remove_server(mcp: McpSettings, settings: Row) -> None:
    if settings.get(mcp.key, {}).get("decided") == mcp.server:
        del settings[mcp.key]["decided"]
        _drop_if_empty(settings, mcp.key)


def _drop_if_empty(parent: Row, key: str) -> None:
    if not parent[key]:
        del parent[key]


def _toml(text: str) -> Row:
    """Parse TOML, or return an empty table if it is not valid."""
    with suppress(ValueError):
        return tomllib.loads(text)
    return {}


def _add(plan: Plan, name: str, edit: Edit, what: str) -> None:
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
            plan.afterwards(lambda: _set_backup(_backup_path(plan, name), data))


def _remove(plan: Plan, name: str, edit: Edit, what: str) -> None:
    data = plan.peek(name)
    if (edited := _edited(data, edit)) is None or edited == _parsed(data):
        return
    original = None
    with suppress(OSError):
        original = _backup_path(plan, name).read_bytes()
    if original is not None and _pruned(_parsed(original)) == _pruned(edited):
        plan.write(name, original, what)
    else:
        plan.write(name, _dumped(edited, data) if edited else None, what)
    plan.afterwards(lambda: _set_backup(_backup_path(plan, name), None))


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
    """Drop empty maps and lists, since an uninstall cannot tell the user's from those that it emptied."""
    if not isinstance(value, dict):
        return value
    return {key: kept for key, each in value.items() if (kept := _pruned(each)) not in ({}, [])}


def _dumped(settings: dict[str, Any], like: bytes | None) -> bytes:
    indent = re.search(rb'\n([ \t]+)"', like or b"")
    text = json.dumps(settings, indent=indent[1].decode() if indent else 2, ensure_ascii=False) + "\n"
    return text.replace("\n", "\r\n" if b"\r\n" in (like or b"") else "\n").encode(errors="backslashreplace")


def _backup_path(plan: Plan, name: str) -> Path:
    return state_folder() / "originals" / sha256(os.fsencode(plan.real(name))).hexdigest()[:24]


def _set_backup(path: Path, data: bytes | None) -> None:
    with suppress(OSError):  # Without the copy, an uninstall still gives back the same settings.
        path.unlink(missing_ok=True)
        if data is not None:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(0o600)
            path.write_bytes(data)
