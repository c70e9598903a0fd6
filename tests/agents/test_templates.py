"""The commands in what `init` writes for an agent, run as written."""

import json
import re

import pytest
from ruamel.yaml import YAML

from decided.agents import templates
from helpers.repo import question, shell_blocks

WORDS = 'It\'s "$(touch hacked)" & `id`\nEND_OF_JSON'


def follow(repo, text, document):
    """Do as a skill says, and return the answered decision."""
    start, opening, closing, verify = shell_blocks(text)
    assert repo.sh(start).returncode == 0
    opened = json.loads(repo.sh(opening).stdout)["results"]
    for number, each in enumerate(opened, 1):
        closing = closing.replace(f"ID{number}", each["decision_id"])
    answered, deferred, _, last = json.loads(repo.sh(closing.replace('"Stripe"', json.dumps(WORDS))).stdout)[
        "results"
    ]
    repo.ok("cancel", last["decision_id"], "--rationale", "Enough")
    assert repo.sh(verify).returncode == 1
    repo.write(document, f"Stripe. <!-- decision_id: {answered['decision_id']} -->\n\n{deferred['marker']}\n")
    assert (repo.sh(verify).returncode, repo.kinds("--strict")) == (0, [])
    assert repo.ok("show", deferred["decision_id"])["owner"]
    return repo.ok("show", answered["decision_id"])


@pytest.mark.slow
@pytest.mark.parametrize(("flow", "document"), [("specify", "spec.md"), ("plan", "plan.md")])
def test_a_skills_commands_lead_to_a_clean_gate_whatever_people_say(empty, flow, document):
    decision = follow(empty, templates.skills()[f"decided-{flow}"], empty.mission / document)
    assert (decision["final_answer"], decision["origin_flow"], decision["resolved_by"]) == (
        WORDS,
        flow,
        "Test",
    )
    assert not (empty.root / "hacked").exists()


@pytest.mark.slow
def test_the_presets_commands_find_spec_kits_feature(empty):
    empty.commit()
    empty.write(".specify/feature.json", '{"feature_directory": "specs/001-pay"}')
    spec = empty.write("specs/001-pay/spec.md", "# Pay\n")
    assert follow(empty, templates.spec_kit_preset()["ledger.md"], spec)["mission_slug"] == "001-pay"


def test_the_plans_own_choice_is_a_call_that_runs(repo):
    [call] = re.findall(r"```json\n(.*)", templates.skills()["decided-plan"])
    assert repo.ok("batch", input=f"[{call}]")["results"][0]["files"] == ["src/money"]


def test_the_decisions_skill_tells_of_the_ledger(empty):
    decision_id = empty.recorded("Use UTC")
    [block] = shell_blocks(templates.skills()["decisions"])
    done = empty.sh(block)
    assert (done.returncode, decision_id in done.stdout) == (0, True)


@pytest.mark.slow
def test_the_implement_skills_commands_run(empty):
    empty.write("src/pay.py", "pass\n")
    empty.commit()
    why, record, reopen, check = shell_blocks(templates.skills()["decided-implement"])
    assert [empty.sh(each).returncode for each in (why, record)] == [0, 0]
    assert "by an agent" in empty.sh(check).stdout
    assert empty.sh(reopen.replace("ID", empty.listed()[0])).returncode == 0


def test_the_instructions_command_runs(empty):
    [block] = shell_blocks(templates.instructions([]))
    assert empty.sh(block).returncode == 0
    assert empty.ok("list")["decisions"][0]["decided_by"] == "agent"


def test_a_closed_question_gives_what_the_skills_say_to_go_on_with(repo):
    _, marker = repo.deferred()
    details = repo.fails("DECISION_ALREADY_CLOSED", *question())["details"]
    named = set(re.findall(r"`details\.(\w+)`", templates.skills()["decided-plan"]))
    assert (named <= details.keys(), len(named), details["marker"]) == (True, 3, marker)


@pytest.mark.parametrize(("name", "text"), templates.skills().items(), ids=lambda value: value[:15])
def test_a_skill_is_short_and_has_its_front_matter(name, text):
    front = YAML().load(text.split("---\n")[1])
    assert (list(front), front["name"]) == (["name", "description"], name)
    assert text.count("\n") < 75
    assert "{{" not in text
