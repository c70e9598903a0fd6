"""How `codex exec` is called, with a program in its place. `test_real_agents.py` runs the real one."""

import json
import os
import sys
import tomllib

import pytest

from decided.core.model_call import Request
from decided.harnesses.codex import CODEX


@pytest.fixture
def ask(tmp_path, monkeypatch):
    """Asks a `codex` whose `mcp list` runs the given code. Returns the result, and each `exec` call."""

    def ask(listing):
        program, calls = tmp_path / "codex", tmp_path / "calls"
        calls.touch()
        program.write_text(
            f"#!{sys.executable}\nimport json, sys\nif sys.argv[1] == 'mcp':\n    {listing}\n"
            f"else:\n    print(json.dumps(sys.argv), file=open({str(calls)!r}, 'a'))\n"
        )
        program.chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
        result = CODEX.ask_model(Request("Say a word.", "Now.", {}), None)
        return result, list(map(json.loads, calls.read_text().splitlines()))

    return ask


def test_the_notify_program_and_each_server_are_turned_off_whatever_its_name(ask):
    names = ["files", 'a.b "c" 🙂']
    _, [arguments] = ask(f"print(json.dumps({[{'name': name} for name in names]}))")
    settings = tomllib.loads("\n".join(each for each in arguments if "=" in each and each[0] != "/"))
    assert (settings["notify"], settings["mcp_servers"]) == ([], {name: {"enabled": False} for name in names})


def test_an_old_codex_gets_no_text_and_its_whole_error_is_shown(ask):
    error = "Error: failed to load\n\nCaused by:\n    expected struct AgentRoleToml\n    in `agents`"
    result, calls = ask("sys.exit({!r})".format(f"WARNING: no aliases\n{error}\n"))
    assert ("0.145" in result.error, error in result.error, "WARNING" in result.error) == (True, True, False)
    assert calls == []
