"""The GitHub action and the pre-commit hook, as far as they run without their hosts."""

import os

from ruamel.yaml import YAML

from support import PROJECT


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
