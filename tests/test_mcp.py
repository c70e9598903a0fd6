"""The MCP server, as a client sees it."""

import json
import os
import subprocess

import anyio
import pytest
from mcp import Client, StdioServerParameters

from decided import mcp
from decided.api.verbs import VERBS
from decided.core import limits
from helpers.repo import contract


@pytest.mark.slow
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
            assert (await call("diff"))["findings"][0]["kind"] == "DEFERRED_WITHOUT_MARKER"
            await call("resolve", decision_id=first, final_answer="Oracle")
            assert (await call("open", **asked))["details"]["final_answer"] == "Oracle"
            second = (
                await call(
                    "supersede", decision_id=first, final_answer="SQLite", rationale="Small", by="human"
                )
            )["decision_id"]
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
            assert (await call("amend", decision_id=second, files=["gone.py"]))["warnings"]
            again = (await call("reopen", decision_id=second, rationale="Grew"))["decision_id"]
            assert (await call("open", key="db", question="Which?", slot_key="db"))["decision_id"] == again
            assert (await call("withdraw", decision_ids=[again], rationale="No", by="human"))["count"] == 1
            calls = [
                {"verb": "open", "key": "k", "question": "Which database?", "precedents": True},
                {"verb": "no"},
            ]
            assert "code" in (await call("batch", calls=calls, brief=True))["results"][1]
            assert "recovery" not in await call("open", key="k", question="Which database?", brief=True)
            assert (await call("show", decision_id=first, brief=True))["state"] == "superseded"
            assert set((await call("list", brief=True))["decisions"][0]) == {
                "decision_id",
                "state",
                "question",
                "answer",
            }
            assert not tools["query_decisions"].annotations.read_only_hint
            assert tools["query_decisions"].annotations.open_world_hint
            assert [each.name for each in (await client.list_prompts()).prompts] == ["specify", "plan"]
            [message] = (await client.get_prompt("plan", {"feature": "Tips"})).messages
            assert message.content.text.startswith("# Plan a feature")
            assert not (await call("repair"))["changed"]
            assert (await call("query_decisions", since="7d"))["decisions"] == []
            repo.built()
            [feature] = (await call("features_list", mission="checkout"))["features"]
            assert (await call("features_show", feature_id=feature["feature_id"]))["story"]
            assert used == tools.keys()
            assert "flow" in (await call("open", **asked | {"flow": "tasks"}))["error"]

    anyio.run(session)
    repo.assert_in_step()


def test_the_tools_take_under_16_kb_and_have_every_argument():
    tools = anyio.run(mcp._list_tools, None, None).tools
    read = [{"name": t.name, "description": t.description, "inputSchema": t.input_schema} for t in tools]
    assert len(json.dumps(read)) < 16_000
    for tool, (name, verb) in zip(tools, VERBS.items(), strict=True):
        arguments = {*verb.json_arguments(name, {}).__struct_encode_fields__, *["brief"] * verb.brief}
        assert tool.input_schema["properties"].keys() == arguments
        assert ("by" in tool.input_schema.get("required", ())) == (
            verb.effect == "decides" and name != "open"
        )


@pytest.mark.slow
def test_an_mcp_line_past_the_limit_gets_an_error_and_the_next_is_served(repo):
    long = {"jsonrpc": "2.0", "id": 7, "method": "ping", "params": {"a": "a" * limits.MCP_LINE_BYTES}}
    with subprocess.Popen(
        ["decided", "mcp"], cwd=repo.root, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as server:
        server.stdin.write(f'{json.dumps(long)}\n{{"jsonrpc": "2.0", "id": 8, "method": "ping"}}\n'.encode())
        server.stdin.flush()
        refused, served = (json.loads(server.stdout.readline()) for _ in range(2))
    assert (refused["id"], "over the limit" in refused["error"]["message"], served["id"]) == (7, True, 8)


@pytest.mark.slow
def test_a_call_follows_the_clients_roots_and_tells_of_a_damaged_mission(repo, tmp_path):
    repo.commit()
    repo.git("worktree", "add", "--quiet", "--detach", worktree := repo.root / ".claude/worktrees/a b")
    (worktree / "kitty-specs/checkout/meta.json").write_text("{")
    with subprocess.Popen(
        ["decided", "mcp"], cwd=repo.root, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as server:

        def send(**message):
            server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            server.stdin.flush()

        def call(name, **arguments):
            send(id=name, method="tools/call", params={"name": name, "arguments": arguments})
            asked = json.loads(server.stdout.readline())
            send(id=asked["id"], result={"roots": [{"uri": tmp_path.as_uri()}, {"uri": worktree.as_uri()}]})
            return json.loads(server.stdout.readline())["result"]["structuredContent"]

        client = {"capabilities": {"roots": {}}, "clientInfo": {"name": "test", "version": "1"}}
        send(id=1, method="initialize", params={"protocolVersion": "2025-06-18", **client})
        server.stdout.readline()
        send(method="notifications/initialized")
        page = call("record", statement="Use UTC", rationale="Zones", mission="general")["path"]
        assert "checkout" in call("search", words="utc")["notices"][0]
        server.stdin.close()
    assert ((worktree / page).exists(), (repo.root / page).exists()) == (True, False)
