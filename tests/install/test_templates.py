"""Every command in the texts that agents are given runs as written."""

import json
import re

import pytest
from ruamel.yaml import YAML

from decided.install import templates
from support.repo import Repo, question, shell_blocks

pytestmark = pytest.mark.slow

HOSTILE = 'it\'s "$(touch pwned)" `id` $HOME \\\nEOF'


@pytest.mark.parametrize("closing", ["resolve", "defer", "cancel"])
@pytest.mark.parametrize("flow", ["specify", "plan"])
def test_a_skills_commands_lead_to_a_clean_gate_whatever_people_say(empty, flow, closing):
    repo, reply = Repo(empty.root), {}
    blocks = shell_blocks(templates.skills()[f"decided-{flow}"])
    chosen = [block for block in blocks if " ID " not in block or f" {closing} ID " in block]
    assert len(chosen) == len(blocks) - 2

    for block in chosen:
        block = re.sub(r"(?m)^.*(?=\nEND_OF_TEXT)", lambda _: HOSTILE, block)
        done = repo.sh("set -e\n" + block.replace(" ID ", f" {reply.get('decision_id')} "))
        assert done.returncode == 0, block + done.stdout + done.stderr
        reply = json.loads(done.stdout) if "agent decision" in block else {}
        if "marker" in reply:
            repo.write(repo.mission / f"{flow.replace('specify', 'spec')}.md", reply["marker"])

    assert (reply["status"], reply["warnings"]) == ("clean", [])
    entry = repo.entries()[-1]
    assert (entry["origin_flow"], entry["question"], entry["final_answer"] or entry["rationale"]) == (
        flow,
        HOSTILE,
        HOSTILE,
    )


def test_a_closed_question_gives_what_the_skills_say_to_go_on_with(repo):
    _, marker = repo.deferred()
    details = repo.fails("DECISION_ALREADY_CLOSED", *question())["details"]
    named = set(re.findall(r"`details\.(\w+)`", templates.skills()["decided-plan"]))
    assert (named <= details.keys(), len(named), details["marker"]) == (True, 3, marker)


def test_the_decisions_skills_command_runs(empty):
    [block] = shell_blocks(templates.skills()["decisions"])
    assert empty.sh(block).stdout == "[]\n"


def test_the_instructions_command_runs(empty):
    [block] = shell_blocks(templates.instructions())
    assert empty.sh(block).returncode == 0
    assert empty.ok("list")["decisions"][0]["decided_by"] == "agent"


@pytest.mark.parametrize(("name", "text"), templates.skills().items(), ids=lambda value: value[:15])
def test_a_skill_is_short_and_has_its_front_matter(name, text):
    front = YAML().load(text.split("---\n")[1])
    assert (list(front), front["name"]) == (["name", "description"], name)
    assert text.count("\n") < 75
    assert "{{" not in text
