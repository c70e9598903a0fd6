"""A new coding agent needs nothing but its own `Harness`, and its place in the registry."""

import json

import pytest

from decided.harnesses import registry
from decided.harnesses.harness import Harness, Hooks, McpSettings
from decided.harnesses.hook_events import Edit

OTTER = Harness(
    name="otter",
    skills_folder=".otter/skills",
    instructions_file="OTTER.md",
    hooks=Hooks(".otter/hooks.json", ("Rewrite",), lambda tool_input: [Edit(tool_input["target"])]),
    mcp=(McpSettings(".otter/servers.json", "json"),),
)


@pytest.fixture(autouse=True)
def _with_otter(monkeypatch):
    monkeypatch.setattr(registry, "HARNESSES", [*registry.HARNESSES, OTTER])


def test_init_writes_its_files_and_no_other_agents_and_uninstall_removes_them(empty):
    before = empty.snapshot()
    written = {change["path"].partition("/")[0] for change in empty.ok("init", "--agent", "otter")["changes"]}
    assert {".otter", "OTTER.md"} <= written
    assert written.isdisjoint({".claude", ".codex", ".agents", ".mcp.json", "AGENTS.md", "CLAUDE.md"})
    hooks = json.loads((empty.root / ".otter/hooks.json").read_text())["hooks"]
    assert hooks["PreToolUse"][0]["matcher"] == "Rewrite"
    empty.ok("init", "--uninstall")
    assert empty.snapshot() == before


def test_its_edit_tool_is_told_the_files_decisions(repo):
    decision_id = repo.recorded("Retry twice", "--file", "pay.py")
    event = {"hook_event_name": "PreToolUse", "tool_name": "Rewrite", "tool_input": {"target": "pay.py"}}
    assert decision_id in repo.run("hook", input=json.dumps(event | {"cwd": str(repo.root)})).stdout
