"""Inside the agent: the hook, the MCP server, and their place in the agent's settings."""

import json
import os
import subprocess
import tomllib

import anyio
import pytest
from mcp import Client, StdioServerParameters

from decided.core import limits
from support.repo import contract


def hook(repo, event, cwd=None, session="one", **more):
    """The context that the hook adds, or None."""
    payload = {"hook_event_name": event, "session_id": session, "cwd": str(cwd or repo.root), **more}
    result = repo.run("hook", input=json.dumps(payload), cwd=repo.root.parent)
    assert result.exit_code == 0
    if not result.stdout:
        return None
    output = json.loads(result.stdout)["hookSpecificOutput"]
    assert output["hookEventName"] == event
    return output["additionalContext"]


def edit(repo, path, **more):
    return hook(repo, "PreToolUse", tool_name="Edit", tool_input={"file_path": str(repo.root / path)}, **more)


@pytest.mark.parametrize("source", ["startup", "compact"])
def test_a_conversation_starts_with_the_briefing_if_there_is_one(repo, source):
    assert hook(repo, "SessionStart", source=source) is None
    repo.answered()
    assert (
        hook(repo, "SessionStart", repo.mission, source=source)
        == repo.ok("recall", "--mission", "checkout")["briefing"]
    )


def test_a_files_decisions_are_told_once_in_a_context(repo):
    decision_id = repo.answered("PostgreSQL", "--file", "src/db.py")

    assert decision_id in edit(repo, "src/db.py")
    assert (edit(repo, "src/db.py"), edit(repo, "src/other.py"), edit(repo, "../outside.py")) == (
        None,
        None,
        None,
    )

    assert edit(repo, "src/db.py", session="../two")
    assert edit(repo, "src/db.py", agent_id="helper")
    hook(repo, "SessionStart", source="compact")
    assert edit(repo, "src/db.py")


def test_a_codex_patch_is_told_about_each_of_its_files(repo):
    ids = [repo.answered("Yes", "--file", f"src/{name}.py", key=name) for name in "ab"]
    patch = "*** Begin Patch\n*** Update File: a.py\n@@\n-x\n+y\n*** Add File: b.py\n+z\n*** End Patch"
    here = repo.write("src/a.py", "").parent
    context = hook(repo, "PreToolUse", here, tool_name="apply_patch", tool_input={"command": patch})
    assert all(decision_id in context for decision_id in ids)


@pytest.mark.parametrize(
    "payload",
    [
        b"",
        b"not json",
        b"[]",
        b"\xff",
        b'{"hook_event_name": "Stop"}',
        b'{"hook_event_name": "SessionStart", "cwd": "/no/where"}',
        b'{"hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": 7}',
    ],
)
def test_the_hook_always_exits_0_and_is_silent_with_nothing_to_say(repo, payload):
    repo.write("decided.toml", "broken = ")
    done = repo.spawn("hook", "--from-a-newer-release", "word", input=payload)
    assert (done.returncode, done.stdout) == (0, b"")


def test_the_sdks_client_takes_a_question_through_every_tool(repo):
    used = set()

    async def session():
        server = StdioServerParameters(command="decided", args=["mcp"], cwd=repo.root, env=dict(os.environ))
        async with Client(server) as client:

            async def call(name, /, **arguments):
                used.add(name)
                result = await client.call_tool(name, arguments)
                reply = json.loads(result.content[0].text)
                contract("error").validate(reply) if result.is_error else None
                assert result.structured_content == (None if result.is_error else reply)
                return reply

            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            assert all(
                tool.output_schema["type"] == tool.input_schema["type"] == "object" for tool in tools.values()
            )
            assert tools["why"].annotations.read_only_hint

            assert (await call("mission_new", name="checkout"))["idempotent"]
            asked = {
                "flow": "plan",
                "slot_key": "db",
                "input_key": "db",
                "question": "Which database for orders?",
            }
            first = (await call("open", **asked, files=["src/db.py"], precedents=True))["decision_id"]
            assert (
                "NEEDS CLARIFICATION" in (await call("defer", decision_id=first, rationale="Later"))["marker"]
            )
            assert (await call("verify"))["status"] == "drift"
            await call("resolve", decision_id=first, final_answer="Oracle")
            assert (await call("open", **asked))["details"]["final_answer"] == "Oracle"
            second = (await call("supersede", decision_id=first, final_answer="SQLite", rationale="Small"))[
                "decision_id"
            ]
            for name, arguments in {
                "why": {"path": "src"},
                "search": {"words": "sqlite"},
                "precedent": {"question": "What DB holds the orders?"},
                "list": {"current": True, "status": "resolved"},
            }.items():
                assert [each["decision_id"] for each in (await call(name, **arguments))["decisions"]] == [
                    second
                ]
            assert (await call("show", decision_id=first))["superseded_by"] == second
            assert second in (await call("recall"))["briefing"]
            proposal = await call("record", statement="Use UTC", rationale="Zones", leave_open=True)
            assert (await call("cancel", decision_id=proposal["decision_id"], rationale="No"))[
                "status"
            ] == "canceled"
            assert not (await call("repair"))["changed"]
            assert (await call("query_decisions", since="7d"))["decisions"] == []
            repo.built()
            [feature] = (await call("features_list", mission="checkout"))["features"]
            assert (await call("features_show", feature_id=feature["feature_id"]))["story"]
            assert used == tools.keys()
            assert "flow" in (await call("open", **asked | {"flow": "tasks"}))["error"]

    anyio.run(session)
    repo.assert_in_step()


THEIRS = {
    ".claude/settings.json": '{\n\t"model": "café",  "hooks": {"PreToolUse": '
    '[{"matcher": "Bash", "hooks": [{"type": "command", "command": "lint"}]}]}}',
    ".mcp.json": '{"mcpServers": {}}\r\n',
    ".codex/hooks.json": "",
    ".codex/config.toml": '# mine\nmodel = "x"\n[mcp_servers.other]\ncommand = "other"',
}


def test_init_merges_into_the_users_settings_and_uninstall_gives_their_bytes_back(repo):
    paths = {name: repo.write(name, text) for name, text in THEIRS.items()}
    before = repo.snapshot()

    repo.ok("init", "--agent", "all")

    claude, servers, codex = (json.loads(path.read_text()) for path in list(paths.values())[:3])
    assert [group["hooks"][0]["command"] for group in claude["hooks"]["PreToolUse"]] == [
        "lint",
        "decided hook",
    ]
    assert (claude["model"], list(codex["hooks"])) == ("café", ["SessionStart", "PreToolUse"])
    config = tomllib.loads(paths[".codex/config.toml"].read_text())
    assert config["mcp_servers"] == {"other": {"command": "other"}, **servers["mcpServers"]}
    assert not repo.ok("init", "--agent", "all")["changed"]
    repo.ok("init", "--uninstall")
    assert repo.snapshot() == before


def test_settings_changed_since_init_survive_an_uninstall(repo):
    repo.ok("init", "--agent", "claude")
    path = repo.root / ".claude/settings.json"
    repo.edit_json(path, lambda settings: settings.update(model="new"))
    repo.ok("init", "--uninstall")
    assert json.loads(path.read_text()) == {"model": "new"}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (".claude/settings.json", "{ // mine\n}"),
        (".claude/settings.json", '{"hooks": []}'),
        (".codex/config.toml", '[mcp_servers.decided]\ncommand = "mine"'),
    ],
)
def test_settings_that_cannot_take_ours_are_left_alone(repo, name, content):
    path = repo.write(name, content)
    assert [note["path"] for note in repo.ok("init", "--agent", "all")["left_alone"]] == [name]
    repo.ok("init", "--uninstall")
    assert path.read_text() == content


def test_an_mcp_line_past_the_limit_gets_an_error_and_the_next_is_served(repo):
    long = {"jsonrpc": "2.0", "id": 7, "method": "ping", "params": {"a": "a" * limits.MCP_LINE_BYTES}}
    with subprocess.Popen(
        ["decided", "mcp"], cwd=repo.root, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as server:
        server.stdin.write(f'{json.dumps(long)}\n{{"jsonrpc": "2.0", "id": 8, "method": "ping"}}\n'.encode())
        server.stdin.flush()
        refused, served = (json.loads(server.stdout.readline()) for _ in range(2))
    assert (refused["id"], "over the limit" in refused["error"]["message"], served["id"]) == (7, True, 8)
