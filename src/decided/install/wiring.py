"""Putting the hooks and the MCP server into each agent's settings, beside what the user has there."""

import tomllib
from contextlib import suppress
from functools import partial
from typing import Any

from decided.harnesses.hook_events import CAPTURE_EVENTS, EDIT_TOOLS
from decided.install import blocks, json_settings
from decided.install.plan import Plan
from decided.install.skills import Agent
from decided.system.text import decode

_COMMAND = "decided hook"
_HOOK = {"type": "command", "command": _COMMAND, "timeout": 30}
_GROUPS = {
    "SessionStart": {"hooks": [_HOOK]},
    "PreToolUse": {"matcher": "|".join(EDIT_TOOLS), "hooks": [_HOOK]},
}
# These return at once, and Codex allows the end of a session 3 seconds at most.
_CAPTURE_GROUPS = {event: {"hooks": [_HOOK | {"timeout": 3}]} for event in CAPTURE_EVENTS}
_SERVER = {"command": "decided", "args": ["mcp"]}
_SERVER_TOML = '[mcp_servers.decided]\ncommand = "decided"\nargs = ["mcp"]\n'
_HOOK_FILES = {Agent.CLAUDE: ".claude/settings.json", Agent.CODEX: ".codex/hooks.json"}
_CLAUDE_SERVERS, _CODEX_CONFIG = ".mcp.json", ".codex/config.toml"
_TRUST = {Agent.CLAUDE: "", Agent.CODEX: "; approve them with /hooks in Codex"}


def install(plan: Plan, agent: Agent, *, capture: bool) -> None:
    groups = _GROUPS | _CAPTURE_GROUPS if capture else _GROUPS
    json_settings.add(
        plan, _HOOK_FILES[agent], partial(_add_hooks, groups), f"added the hooks{_TRUST[agent]}"
    )
    if agent is Agent.CLAUDE:
        json_settings.add(plan, _CLAUDE_SERVERS, _add_server, "added the MCP server")
    elif blocks.has_mark(data := plan.read(_CODEX_CONFIG) or b"") or _takes_the_table(data):
        blocks.put(plan, _CODEX_CONFIG, blocks.HASH, _SERVER_TOML, "the MCP server")
    else:
        plan.leave(_CODEX_CONFIG, "it is not valid TOML, or sets mcp_servers.decided or all servers itself")


def uninstall(plan: Plan, agent: Agent) -> None:
    json_settings.remove(plan, _HOOK_FILES[agent], _remove_hooks, "removed the hooks")
    if agent is Agent.CLAUDE:
        json_settings.remove(plan, _CLAUDE_SERVERS, _remove_server, "removed the MCP server")
    elif plan.peek(_CODEX_CONFIG) is not None:
        blocks.remove(plan, _CODEX_CONFIG, blocks.HASH, "the MCP server")


def _add_hooks(wanted: dict[str, Any], settings: dict[str, Any]) -> None:
    for event, group in wanted.items():
        groups = settings.setdefault("hooks", {}).setdefault(event, [])
        # One that the user has adjusted, say with a path or a timeout, is theirs and does the job.
        if not any(_COMMAND in hook.get("command", "") for each in groups for hook in each.get("hooks", [])):
            groups.append(group)


def _remove_hooks(settings: dict[str, Any]) -> None:
    hooks = settings.get("hooks", {})
    for event, group in (_GROUPS | _CAPTURE_GROUPS).items():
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


def _takes_the_table(data: bytes) -> bool:
    with suppress(ValueError):
        return bool(tomllib.loads(f"{decode(data)}\n{_SERVER_TOML}"))
    return False
