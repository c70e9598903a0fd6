"""Putting the hooks and the MCP server into each agent's settings, beside what the user has there."""

import tomllib
from contextlib import suppress
from functools import partial
from typing import Any

from decided.harnesses.harness import Harness, Hooks, McpSettings
from decided.harnesses.hook_events import CAPTURE_EVENTS
from decided.install import blocks, json_settings
from decided.install.plan import Plan
from decided.system.text import decode

_COMMAND = "decided hook"
_HOOK = {"type": "command", "command": _COMMAND, "timeout": 30}
# These return at once, and Codex allows the end of a session 3 seconds at most.
_CAPTURE_GROUPS = {event: {"hooks": [_HOOK | {"timeout": 3}]} for event in CAPTURE_EVENTS}
_SERVER = {"command": "decided", "args": ["mcp"]}
_SERVER_TOML = '[mcp_servers.decided]\ncommand = "decided"\nargs = ["mcp"]\n'


def install(plan: Plan, agent: Harness, *, capture: bool) -> None:
    if hooks := agent.hooks:
        note = f"added the hooks; {hooks.next_step}" if hooks.next_step else "added the hooks"
        json_settings.add(plan, hooks.file, partial(_add_hooks, _hook_groups(hooks, capture=capture)), note)
    if agent.mcp:
        _install_server(plan, agent.mcp)


def uninstall(plan: Plan, agent: Harness) -> None:
    if hooks := agent.hooks:
        remove = partial(_remove_hooks, _hook_groups(hooks, capture=True))
        json_settings.remove(plan, hooks.file, remove, "removed the hooks")
    if agent.mcp:
        _uninstall_server(plan, agent.mcp)


def _install_server(plan: Plan, mcp: McpSettings) -> None:
    if mcp.syntax == "json":
        json_settings.add(plan, mcp.file, _add_server, "added the MCP server")
    elif blocks.has_mark(data := plan.read(mcp.file) or b"") or _stays_valid_with_server(data):
        blocks.put(plan, mcp.file, blocks.HASH, _SERVER_TOML, "the MCP server")
    else:
        plan.leave(mcp.file, "it is not valid TOML, or sets mcp_servers.decided or all servers itself")


def _uninstall_server(plan: Plan, mcp: McpSettings) -> None:
    if mcp.syntax == "json":
        json_settings.remove(plan, mcp.file, _remove_server, "removed the MCP server")
    elif plan.peek(mcp.file) is not None:
        blocks.remove(plan, mcp.file, blocks.HASH, "the MCP server")


def _hook_groups(hooks: Hooks, *, capture: bool) -> dict[str, Any]:
    """Our entry in the agent's hooks file, for each event."""
    groups = {
        "SessionStart": {"hooks": [_HOOK]},
        "PreToolUse": {"matcher": "|".join(hooks.edit_tools), "hooks": [_HOOK]},
    }
    return groups | _CAPTURE_GROUPS if capture else groups


def _add_hooks(wanted: dict[str, Any], settings: dict[str, Any]) -> None:
    for event, group in wanted.items():
        groups = settings.setdefault("hooks", {}).setdefault(event, [])
        # One that the user has adjusted, say with a path or a timeout, is theirs and does the job.
        if not any(_COMMAND in hook.get("command", "") for each in groups for hook in each.get("hooks", [])):
            groups.append(group)


def _remove_hooks(written: dict[str, Any], settings: dict[str, Any]) -> None:
    hooks = settings.get("hooks", {})
    for event, group in written.items():
        if group in hooks.get(event, []):
            hooks[event].remove(group)
            _drop_if_empty(hooks, event)
            _drop_if_empty(settings, "hooks")


def _add_server(settings: dict[str, Any]) -> None:
    settings.setdefault("mcpServers", {}).setdefault("decided", _SERVER)


def _remove_server(settings: dict[str, Any]) -> None:
    if settings.get("mcpServers", {}).get("decided") == _SERVER:
        del settings["mcpServers"]["decided"]
        _drop_if_empty(settings, "mcpServers")


def _drop_if_empty(parent: dict[str, Any], key: str) -> None:
    if not parent[key]:
        del parent[key]


def _stays_valid_with_server(data: bytes) -> bool:
    with suppress(ValueError):
        return bool(tomllib.loads(f"{decode(data)}\n{_SERVER_TOML}"))
    return False
