"""The real `claude` and `codex` programs, against a scripted model. Opt-in: see docs/development.md."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import PROJECT, Repo

PROGRAMS = os.environ.get("DECIDED_AGENT_PROGRAMS")


@pytest.mark.skipif(not PROGRAMS, reason="set DECIDED_AGENT_PROGRAMS to run the real claude and codex")
@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_the_agent_finds_the_skills_and_ends_with_documents_that_pass_the_gate(empty, agent):
    empty.ok("init", "--agent", agent)
    empty.commit()
    tools = {str(Path(shutil.which(tool)).parent): None for tool in ("node", "ip", "git")}
    environment = [f"PATH={os.pathsep.join([Repo.PROGRAMS, *tools, '/bin'])}", "SHELL=/bin/bash"]
    environment += [f"{name}={os.environ[name]}" for name in ("HOME", "DECIDED_HOME")]
    isolated = ["env", "-i", *environment, "unshare", "-n", *(["--map-root-user"] if os.geteuid() else [])]
    drive = [sys.executable, PROJECT / "tests/agents/drive.py", agent, Path(PROGRAMS, agent)]

    done = subprocess.run([*isolated, *drive], cwd=empty.root, capture_output=True, text=True)

    assert done.returncode == 0, done.stdout + done.stderr[-4000:]
    report = empty.ok("verify", "--strict")
    assert (report["deferred_count"], report["marker_count"]) == (2, 2)
    assert [entry["status"] for entry in empty.entries()] == ["resolved", "deferred", "canceled"] * 2
    empty.assert_in_step()
