"""`init` and the settings files that belong to the user."""

import json
import shutil
import tomllib

import pytest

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
        *["decided hook; exit 0"] * 2,
    ]
    assert (claude["model"], list(codex["hooks"])) == ("café", ["SessionStart", "PreToolUse"])
    config = tomllib.loads(paths[".codex/config.toml"].read_text())
    assert config["mcp_servers"]["other"] == {"command": "other"}
    assert config["mcp_servers"]["decided"].items() > servers["mcpServers"]["decided"].items()
    assert "DECIDED_MODEL_BACKEND" in config["mcp_servers"]["decided"]["env_vars"]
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


def test_codexs_earlier_hooks_gain_a_command_for_windows(repo):
    earlier = {"type": "command", "command": "decided hook || exit 0"}
    listed = {
        "Stop": [{"hooks": [earlier | {"timeout": 3}]}],
        "PreToolUse": [{"matcher": "Bash", "hooks": [earlier | {"timeout": 30}]}],
    }
    path = repo.write(".codex/hooks.json", json.dumps({"hooks": listed}))
    repo.ok("init")
    groups = [group for groups in json.loads(path.read_text())["hooks"].values() for group in groups]
    assert [group["hooks"][0]["commandWindows"] for group in groups] == ["decided hook ; exit 0"] * 5
    repo.ok("init", "--uninstall")
    assert not path.exists()


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("node"), reason="Node is not on PATH")
def test_opencodes_briefing_joins_the_one_system_message(repo):
    repo.ok("init", "--agent", "opencode")
    decision_id = repo.recorded("Use UTC")
    script = """
    const hooks = await Decided({ directory: process.cwd() }), system = ["Be brief."]
    await hooks["experimental.chat.system.transform"]({ sessionID: "s" }, { system })
    console.log(JSON.stringify(system))"""
    plugin = (repo.root / ".opencode/plugins/decided.js").read_text()
    [message] = json.loads(repo.sh("node --input-type=module", input=plugin + script).stdout)
    assert (message.startswith("Be brief.\n\n"), decision_id in message) == (True, True)
