"""The GitHub action and the pre-commit hook, as far as they run without their hosts."""

import os
import re

import pytest
from ruamel.yaml import YAML

from helpers.repo import PROJECT, Repo

pytestmark = pytest.mark.slow

ASKS = "[NEEDS CLARIFICATION: who pays?]"


def test_the_actions_script_passes_its_inputs_on(repo):
    step = YAML().load(PROJECT / "action.yml")["runs"]["steps"][-1]
    repo.ask()

    def run(**inputs):
        return repo.sh(
            f"set -euo pipefail\n{step['run']}",
            env=os.environ | dict.fromkeys(step["env"], "") | inputs | {"RUNNER_TEMP": "none"},
        )

    lenient, strict = run(), run(STRICT="true", MISSION="checkout")
    assert (lenient.returncode, lenient.stdout[:9]) == (0, "::warning")
    assert (strict.returncode, strict.stdout[:7]) == (1, "::error")
    assert "merge base with '$(id)'" in run(CHANGED="$(id)").stderr


def test_the_hooks_entry_fails_on_drift(repo):
    entry = YAML().load(PROJECT / ".pre-commit-hooks.yaml")[0]["entry"]
    assert repo.sh(entry).returncode == 0
    repo.deferred()
    assert repo.sh(entry).returncode == 1


@pytest.fixture
def hooked(repo):
    """The documented set-up under the real pre-commit, with the `decided` that is being tested."""
    [documented] = re.findall(r"(?ms)^```yaml\n(repos:.*?)^```", (PROJECT / "docs/gate.md").read_text())
    [chosen] = YAML().load(documented)["repos"][0]["hooks"]
    [hook] = [each for each in YAML().load(PROJECT / ".pre-commit-hooks.yaml") if each["id"] == chosen["id"]]
    config = {"repos": [{"repo": "local", "hooks": [dict(hook) | dict(chosen) | {"language": "system"}]}]}
    YAML().dump(config, repo.root / ".pre-commit-config.yaml")
    assert repo.sh("pre-commit install -t pre-commit -t pre-merge-commit -t pre-push").returncode == 0
    repo.git("init", "--quiet", "--bare", repo.root.with_name("remote"))
    repo.git("remote", "add", "origin", repo.root.with_name("remote"))
    return repo


def passes(repo, command):
    done = repo.sh(f"git add --all && {command}")
    said = done.stdout + done.stderr
    assert ("Passed" if done.returncode == 0 else "Failed") in said, said
    return done.returncode == 0


def test_pre_commit_checks_a_first_commit_and_then_only_what_a_commit_touches(hooked):
    hooked.write("specs/old/spec.md", ASKS)
    assert not passes(hooked, "git commit -m First")
    hooked.write("specs/old/spec.md", "# Spec")
    assert passes(hooked, "git commit -m First")
    hooked.write("specs/old/spec.md", ASKS)
    hooked.git("commit", "--all", "--no-verify", "--message", "Old drift")
    hooked.write("code.py", "")
    assert passes(hooked, "git commit -m Code")
    assert passes(hooked, "git commit --amend -m Reworded")
    assert not passes(hooked, "pre-commit run --hook-stage manual --all-files")


def test_pre_commit_checks_what_a_merge_brings_and_what_a_push_sends(hooked):
    hooked.write("specs/old/spec.md", ASKS)
    hooked.sh("git add --all && git commit --no-verify -m 'Old drift'")
    assert not passes(hooked, "git push origin main")
    hooked.git("push", "--no-verify", "origin", "main")
    hooked.sh("git switch -c work && echo > code.py && git add --all && git commit -m Code")
    assert passes(hooked, "git push origin work")
    hooked.write("specs/new/spec.md", ASKS)
    hooked.sh("git add --all && git commit --no-verify -m Drift")
    assert not passes(hooked, "git push origin work")
    hooked.git("switch", "main")
    assert not passes(hooked, "git push origin work")
    assert not passes(hooked, "git merge --no-ff work -m Merge")


def test_a_plain_hook_in_a_linked_worktree_sees_only_what_changed(empty):
    empty.write("svc/specs/old/spec.md", ASKS)
    empty.commit()
    empty.write(".git/hooks/pre-commit", "#!/bin/sh\nexec decided verify --root svc --changed HEAD\n").chmod(
        0o755
    )
    empty.git("worktree", "add", "../linked")
    linked = Repo(empty.root.with_name("linked"))
    linked.write("code.py", "")
    linked.commit()
    linked.write("svc/specs/old/notes.md", "")
    assert "UNANCHORED_MARKER" in linked.sh("git add --all && git commit -m Notes").stderr
