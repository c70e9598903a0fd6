"""The committed plugin's hooks, run by a shell as Claude Code runs them."""

import json
import os
import subprocess

from helpers.repo import PROJECT, Repo

HOOKS = json.loads((PROJECT / "hooks/hooks.json").read_text())["hooks"]


def printed(repo, event, *on_path):
    given = json.dumps({"hook_event_name": event, "session_id": "one", "cwd": str(repo.root)})
    settings = os.environ | {
        "PATH": os.pathsep.join([*on_path, "/usr/bin", "/bin"]),
        "CLAUDE_PROJECT_DIR": str(repo.root),
    }
    command = ["sh", "-c", HOOKS[event][0]["hooks"][0]["command"]]
    done = subprocess.run(command, input=given, env=settings, cwd=repo.root, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_the_plugin_briefs_unless_the_projects_own_hooks_do(repo):
    repo.recorded("Charge in cents")
    assert "Charge in cents" in printed(repo, "SessionStart", Repo.PROGRAMS)
    repo.ok("init", "--agent", "claude")
    assert printed(repo, "SessionStart", Repo.PROGRAMS) == ""


def test_without_the_program_it_says_how_to_install_that_only_at_the_start(repo):
    assert "pipx install" in json.loads(printed(repo, "SessionStart"))["systemMessage"]
    assert printed(repo, "PreToolUse") == ""
