"""The charter interview, at a terminal, from a pipe and from Python."""

import os
import pty
import re
import signal
import subprocess

import pytest
from ruamel.yaml import YAML

import decided
from helpers.repo import PEER, Repo, needs_peer, peer_environment

ANSWERS = ".kittify/charter/interview/answers.yaml"
MINIMAL = [
    "project_intent",
    "languages_frameworks",
    "testing_requirements",
    "quality_gates",
    "review_policy",
    "performance_targets",
    "deployment_constraints",
]


@pytest.fixture
def repo(empty):
    return Repo(empty.root, "general")


def interview(repo, *args, lines=(), exit_code=0):
    result = repo.run("charter", "interview", *args, input="".join(f"{line}\n" for line in lines))
    assert result.exit_code == exit_code, result.output
    return result


def saved(repo):
    """As a YAML 1.1 program reads it."""
    yaml = YAML(typ="safe", pure=True)
    yaml.version = (1, 1)
    return yaml.load(repo.root / ANSWERS)


def in_force(repo):
    return {each["input_key"]: each for each in reversed(repo.ok("list", "--current")["decisions"])}


def edit(repo, old, new):
    path = repo.root / ANSWERS
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_one_line_a_question_resolves_defaults_defers_or_cancels(repo):
    result = interview(
        repo, lines=["A shop", "3.10", "", "!defer ask Sam", "no", "!CANCEL", "!important: Linux"]
    )

    decisions, document = in_force(repo), saved(repo)
    assert [each["step_id"] for each in decisions.values()] == [f"charter.{key}" for key in MINIMAL]
    assert (decisions["quality_gates"]["status"], decisions["quality_gates"]["rationale"]) == (
        "deferred",
        "ask Sam",
    )
    assert decisions["performance_targets"]["status"] == "canceled"
    assert document["answers"] == {
        key: each["final_answer"] for key, each in decisions.items() if each["final_answer"]
    }
    assert (document["answers"]["languages_frameworks"], document["answers"]["review_policy"]) == (
        "3.10",
        "no",
    )
    assert document | {"answers": 5} == {
        "schema_version": "1.0.0",
        "mission": "software-dev",
        "profile": "minimal",
        "answers": 5,
        "selected_paradigms": [],
        "selected_directives": [],
        "selected_tactics": [],
        "available_tools": [],
        "agent_profile": None,
        "agent_role": None,
    }
    assert "3 of 7" in result.stderr
    assert repo.kinds("--strict") == []
    repo.assert_in_step()


def test_a_question_is_open_in_the_ledger_before_it_is_shown(repo):
    def ask(prompt):
        assert decided.show_decision(repo.root, None, prompt.decision_id).status == "open"
        assert len(repo.entries()) == prompt.number
        return prompt.key

    reply = decided.charter_interview(repo.root, ask=ask)
    assert [each.final_answer for each in reply.questions] == MINIMAL


def test_the_end_of_input_keeps_the_answers_and_the_next_run_goes_on_with_the_same_id(repo):
    assert "INTERVIEW_INCOMPLETE" in interview(repo, lines=["A shop", "Python"], exit_code=1).stderr
    waiting = in_force(repo)["testing_requirements"]
    assert (waiting["status"], len(saved(repo)["answers"])) == ("open", 2)

    assert "[3 of 7]" in interview(repo, lines=["pytest", "", "", "", ""]).stderr.splitlines()[1]

    assert repo.ok("show", waiting["decision_id"])["final_answer"] == "pytest"


def press_ctrl_c(child):
    """Python's `input` misses a Ctrl-C that comes between its prompt and its wait, so press again."""
    child.send_signal(signal.SIGINT)
    try:
        child.wait(5)
    except subprocess.TimeoutExpired:
        child.send_signal(signal.SIGINT)


def test_at_a_terminal_ctrl_c_keeps_the_answers_so_far(repo):
    leader, follower = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), follower)
    with subprocess.Popen(["decided", "charter", "interview"], cwd=repo.root, **streams) as child:
        os.close(follower)
        for expected, act in (
            (b"1 of 7", lambda: os.write(leader, "Café\n".encode())),
            (b"2 of 7", lambda: press_ctrl_c(child)),
        ):
            screen = b""
            while b"> " not in screen.partition(expected)[2]:
                screen += os.read(leader, 4096)
            act()
    os.close(leader)

    assert child.returncode == 130
    assert saved(repo)["answers"] == {"project_intent": "Café"}
    assert [entry["status"] for entry in repo.entries()] == ["resolved", "open"]


def test_a_later_run_asks_only_what_is_deferred_and_deferring_again_changes_nothing(repo):
    interview(repo, lines=["!defer", "!cancel", "", "", "", "", ""])
    deferred, before = in_force(repo)["project_intent"]["decision_id"], repo.snapshot()

    interview(repo, lines=["!defer for a new reason"])
    assert "stays deferred" in interview(repo, lines=["!cancel"]).stderr
    assert repo.snapshot() == before

    interview(repo, lines=["A shop"])
    assert repo.ok("show", deferred)["final_answer"] == "A shop"


def test_revise_supersedes_an_answered_or_canceled_question(repo):
    interview(repo, lines=["A shop", "!cancel", "", "", "", "", "!defer"])
    old = in_force(repo)

    interview(
        repo, "--revise", "project_intent", "--revise", "Languages-Frameworks", lines=["A market", "Go"]
    )
    interview(repo, "--revise", "project_intent", lines=[""])

    for key, answer in (("project_intent", "A market"), ("languages_frameworks", "Go")):
        assert in_force(repo)[key]["supersedes"] == old[key]["decision_id"]
        assert saved(repo)["answers"][key] == answer
    assert (
        "review_policy"
        in repo.fails("DECISION_INVALID_INPUT", "charter", "interview", "--revise", "review")["error"]
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.slow
def test_answers_come_from_a_file_as_typed_and_the_rest_from_defaults(repo, encoding):
    given = "project_intent: |\n  Café\n  orders\nlanguages_frameworks: 3.10\n"
    given += "review_policy: no\nquality_gates: !defer soon\nrisk_boundaries: None\n"
    path = repo.write("given.yaml", given.replace("\n", "\r\n").encode(encoding))

    reply = repo.ok("charter", "interview", "--answers", path, "--defaults")

    answers = saved(repo)["answers"]
    assert [
        answers[key] for key in ("project_intent", "languages_frameworks", "review_policy", "risk_boundaries")
    ] == ["Café\norders", "3.10", "no", "None"]
    assert (in_force(repo)["quality_gates"]["rationale"], len(reply["questions"])) == ("soon", 8)


@pytest.mark.parametrize(
    ("given", "says"),
    [
        ("revew_policy: x", "Did you mean 'review_policy'"),
        ("- a", "must be a map"),
        ("\nreview_policy: [a]", "line 2"),
        (None, "no such file"),
    ],
)
def test_a_bad_answers_file_stops_before_anything_is_written(repo, given, says):
    if given:
        repo.write("given.yaml", given)
    assert (
        says
        in repo.fails("DECISION_INVALID_INPUT", "charter", "interview", "--answers", "given.yaml")["error"]
    )


def test_a_minimal_run_after_a_comprehensive_one_keeps_every_answer_and_records_hand_edits(repo):
    interview(repo, "--profile", "comprehensive", lines=["A shop", *[""] * 9, "Never"])
    edit(repo, '"A shop"', "A market  # Sam's words")
    edit(repo, '"Never"', "no")
    edit(repo, "answers:\n", "# Agreed in May\nteam: payments\nanswers:\n  our_own: 1.50\n")

    interview(repo)

    text, decisions = (repo.root / ANSWERS).read_text(), in_force(repo)
    assert "# Agreed in May\nteam: payments\nanswers:\n" in text
    assert "A market  # Sam's words" in text
    assert (len(saved(repo)["answers"]), saved(repo)["answers"]["our_own"], saved(repo)["profile"]) == (
        12,
        "1.50",
        "comprehensive",
    )
    assert [decisions[key]["final_answer"] for key in ("project_intent", "exception_policy")] == [
        "A market",
        "no",
    ]
    assert (decisions["project_intent"]["supersedes"] is None, len(repo.entries())) == (False, 13)
    before = repo.snapshot()
    interview(repo)
    assert repo.snapshot() == before


def test_an_edit_made_while_the_interview_waits_is_kept(repo):
    def ask(prompt):
        if prompt.number == 3:
            edit(repo, '"project_intent"', "Edited")
        return prompt.key

    decided.charter_interview(repo.root, ask=ask)
    assert saved(repo)["answers"]["project_intent"] == "Edited"


@pytest.mark.parametrize(
    "start",
    [
        "# Only a comment",
        "---\nanswers:  # none yet\n",
        "answers: {}\n",
        "answers:\n    quality_gates: ''\n    review_policy:  # ask Sam\n",
    ],
)
@pytest.mark.slow
def test_a_file_that_a_person_began_is_carried_on(repo, start):
    repo.write(ANSWERS, start)
    interview(repo, "--defaults")
    assert sorted(saved(repo)["answers"]) == sorted(MINIMAL)
    assert start.partition("#")[2] in (repo.root / ANSWERS).read_text()


def test_a_lost_file_gets_its_answers_back_from_the_ledger(repo):
    interview(repo, "--defaults")
    whole = (repo.root / ANSWERS).read_bytes()
    (repo.root / ANSWERS).unlink()
    interview(repo)
    assert (repo.root / ANSWERS).read_bytes() == whole


def test_a_supersession_made_outside_is_not_undone_and_an_edit_back_still_wins(repo):
    interview(repo, lines=["A shop", *[""] * 6])
    repo.ok(
        "supersede",
        in_force(repo)["project_intent"]["decision_id"],
        "--final-answer",
        "A market",
        "--rationale",
        "Grew",
    )

    interview(repo)
    assert saved(repo)["answers"]["project_intent"] == "A market"

    edit(repo, "A market", "A shop")
    interview(repo)
    assert in_force(repo)["project_intent"]["final_answer"] == "A shop"


@pytest.mark.parametrize("stored_as", ["a detail", "an earlier release's rationale"])
def test_an_edit_back_after_a_revision_wins_however_the_ledger_marks_that_revision(repo, stored_as):
    interview(repo, lines=["A shop", *[""] * 6])
    interview(repo, "--revise", "project_intent", lines=["A market"])
    revised = in_force(repo)["project_intent"]
    if stored_as == "a detail":
        for path in (repo.root / revised["path"]).parents[1].rglob("*.*"):
            path.write_text(path.read_text().replace(revised["rationale"], "Reworded by hand"))
    else:
        (repo.root / revised["path"]).with_suffix(".json").unlink()

    edit(repo, "A market", "A shop")
    interview(repo)
    assert in_force(repo)["project_intent"]["final_answer"] == "A shop"


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ('profile: minimal\nanswers:\n  review_policy: "unclosed\n  quality_gates: x\n', 3),
        ("answers:\n\treview_policy: x\n", 2),
        ("answers:\n  review_policy: a: b\n", 2),
        ("answers:\n  review_policy: a\n  Review_Policy: b\n", 3),
        ("answers:\n  review_policy:\n    - a\n", 3),
        ("answers: none\n", 1),
        ("answers:\n  reveiw_policy: Two peers\n", 2),
        ("answers:\nreview_policy: Two peers\n", 2),
        ("answers:\n  project_intent: Be the #1 shop\n", 2),
        ("a: 1\nb: \x07\n", 2),
        ("answers:\n<<<<<<< HEAD\n  review_policy: a\n=======\n  review_policy: b\n>>>>>>> x\n", 2),
    ],
)
def test_a_damaged_file_is_named_with_its_line_and_not_overwritten(repo, content, line):
    repo.write(ANSWERS, content)
    details = repo.fails("LEDGER_UNREADABLE", "charter", "interview", "--defaults")["details"]
    assert (details["path"], details["line"]) == (ANSWERS, line)


def test_the_file_is_written_before_the_ledger(repo):
    def ask(prompt):
        repo.log.rename(repo.root / "log")
        repo.log.mkdir()
        return "A shop"

    with pytest.raises(decided.DecisionError):
        decided.charter_interview(repo.root, ask=ask)
    repo.log.rmdir()
    (repo.root / "log").rename(repo.log)

    interview(repo, "--defaults")

    assert repo.entries()[0]["final_answer"] == "A shop"
    repo.assert_in_step()


def test_without_a_mission_it_goes_on_in_the_one_that_holds_the_charter(repo):
    repo.ok("mission", "new", "checkout")
    interview(repo, "--mission", "checkout", lines=["A shop"], exit_code=1)
    assert repo.ok("charter", "interview", "--defaults")["mission_slug"] == "checkout"
    assert saved(repo)["mission"] == "software-dev"


@needs_peer
@pytest.mark.slow
def test_spec_kitty_accepts_our_answers(repo):
    def generate():
        command = [PEER, "charter", "generate", "--from-interview"]
        return subprocess.run(command, cwd=repo.root, env=peer_environment(), capture_output=True).returncode

    (repo.root / ".kittify").mkdir()
    assert generate() != 0
    interview(repo, "--defaults")
    assert generate() == 0


CRAFTED = """\
# Owned by the platform team
---
reviewed: 2025-02-30
profile: Comprehensive
base: &base
  quality_gates: CI green
answers:
  <<: *base
  project_intent: >
    Two peers
    must agree
  review_policy: |  # agreed with Dana
    One peer
  testing_requirements:
    pytest  # for now
  owner:
  performance_targets: ''
# tools
available_tools:
  - git
...
# the end
"""


def test_an_edit_changes_only_the_values_that_it_is_about(repo):
    repo.write(ANSWERS, CRAFTED)

    interview(repo, "--revise", "review_policy", "--revise", "risk_boundaries", lines=["Two", "None"])

    text = (repo.root / ANSWERS).read_text()
    expected = CRAFTED.replace("|  # agreed with Dana\n    One peer", '"Two"  # agreed with Dana')
    expected = expected.replace("performance_targets: ''", 'risk_boundaries: "None"')
    assert re.sub(r"(?s)schema_version.*agent_role:\n", "", text) == expected
    answers = {key: each["final_answer"] for key, each in in_force(repo).items()}
    assert (answers["project_intent"], answers["quality_gates"]) == ("Two peers must agree", "CI green")


@pytest.mark.parametrize(
    "start", ['{"answers": {"review_policy": "x"}}', "{}", "answers: {review_policy: 1}", "---\n"]
)
@pytest.mark.slow
def test_flow_style_is_carried_on_too(repo, start):
    repo.write(ANSWERS, start)
    interview(repo, "--defaults")
    assert [type(answer) for answer in saved(repo)["answers"].values()] == [str] * 7


@pytest.mark.parametrize("edited_at", [1, 5])
def test_an_answer_written_into_the_file_while_the_interview_waits_is_not_overwritten(repo, edited_at):
    def ask(prompt):
        if prompt.number == edited_at:
            path = repo.root / ANSWERS
            path.write_text(re.sub("answers:.*", "answers:\n  review_policy: By hand", path.read_text()))
        return ""

    decided.charter_interview(repo.root, ask=ask)
    assert (
        saved(repo)["answers"]["review_policy"]
        == in_force(repo)["review_policy"]["final_answer"]
        == "By hand"
    )


def test_a_command_that_spec_kitty_stored_is_no_answer(repo):
    repo.write(ANSWERS, "answers:\n  project_intent: '!cancel'\n  review_policy: !defer later\n")
    interview(repo, exit_code=1)
    assert not saved(repo)["answers"]
    assert [in_force(repo)[key]["status"] for key in ("project_intent", "review_policy")] == [
        "canceled",
        "deferred",
    ]


def test_a_slip_in_a_command_does_not_become_the_answer(repo):
    result = interview(repo, lines=["!defer, later", "!cancel.", "! Deferred", "!defr x"], exit_code=1)
    assert "Did you mean !defer" in result.stderr
    assert [entry["status"] for entry in repo.entries()] == ["deferred", "canceled", "deferred", "open"]


def test_no_second_charter_is_begun_while_the_first_may_be_unreadable(repo):
    repo.write("kitty-specs/checkout/decisions/index.json", "{")
    repo.fails("LEDGER_UNREADABLE", "charter", "interview", "--defaults")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("\treview_policy: Two", "a tab"),
        ("  review_policy:\u00a0Two\n  quality_gates: All", "a no-break space"),
    ],
)
def test_white_space_that_yaml_refuses_is_named(repo, line, cause):
    repo.write(".kittify/charter/interview/answers.yaml", f"answers:\n{line}\n")
    error = repo.fails("LEDGER_UNREADABLE", "charter", "interview", "--defaults")
    assert (cause in error["error"], error["details"]["line"]) == (True, 2)


def answers_in_force(repo):
    return {key: each["final_answer"] for key, each in in_force(repo).items()}


@pytest.mark.parametrize("slip", ["?", " ?? ", "!help", "!", "!skip", "!later please", "!bakc", "!defr"])
def test_a_question_mark_or_an_unknown_command_gets_help_and_the_question_again(repo, slip):
    result = interview(repo, lines=[slip, "A shop", "\\!skip", "Is it enough?"], exit_code=1)
    assert "!back" in result.stderr
    assert list(saved(repo)["answers"].values()) == ["A shop", "!skip", "Is it enough?"]


def test_a_program_that_never_gives_an_answer_is_not_asked_for_ever(repo):
    with pytest.raises(decided.DecisionError, match="no answer"):
        decided.charter_interview(repo.root, ask=lambda prompt: "?")


def test_back_returns_to_the_last_question_even_one_of_an_earlier_run(repo):
    interview(
        repo, lines=["!back", "A shpo", "Go", "!back", "!back", "A shop", "", "Unit tests"], exit_code=1
    )
    interview(repo, lines=["!back", "All tests", "CI"], exit_code=1)
    assert list(saved(repo)["answers"].values()) == ["A shop", "Go", "All tests", "CI"]
    assert answers_in_force(repo).items() >= saved(repo)["answers"].items()


def test_a_project_adds_questions_of_its_own(repo):
    own = 'On-Call = "Who is on call?"\nlicence = {question = "Which licence?", default = "MIT"}\n'
    repo.write("decided.toml", f"[charter_questions]\n{own}")
    interview(repo, "--defaults")
    assert (in_force(repo)["on_call"]["status"], saved(repo)["answers"]["licence"]) == ("deferred", "MIT")
    assert "no default" in interview(repo, lines=["", "Sam"]).stderr
    edit(repo, "MIT", "BSD")
    interview(repo)
    assert answers_in_force(repo).items() >= {"on_call": "Sam", "licence": "BSD"}.items()


@pytest.mark.parametrize(
    "line", ["a = 1", 'a = ""', '"a/b" = "Q?"', 'a = {text = "Q?"}', 'a_b = "Q?"\na-b = "R?"']
)
def test_a_bad_question_in_the_settings_is_refused_with_an_example(repo, line):
    repo.write("decided.toml", f"[charter_questions]\n{line}\n")
    assert "Who is on call?" in repo.fails("DECISION_INVALID_INPUT", "charter", "interview")["error"]


@pytest.mark.parametrize("verb", ["reopen", "withdraw"])
def test_the_file_does_not_undo_a_reopening_or_a_withdrawal(repo, verb):
    interview(repo, "--defaults")
    old = in_force(repo)["review_policy"]
    repo.ok(verb, old["decision_id"], "--rationale", "The team grew")
    interview(repo, exit_code=1 if verb == "reopen" else 0)
    assert "review_policy" not in saved(repo)["answers"]
    assert answers_in_force(repo).get("review_policy") is None
    edit(repo, "answers:\n", f"answers:\n  review_policy: {old['final_answer']}\n")
    interview(repo)
    assert answers_in_force(repo)["review_policy"] == old["final_answer"]


BASE = (
    "# Ours\nprofile: minimal\nanswers:\n  a: one\n  b: two\n  c: |\n    three\n    # kept\ntools:\n- git\n"
)


@pytest.mark.parametrize(
    ("ours", "theirs", "merged"),
    [
        (("one", "1"), ("two", "2"), ("a: one\n  b: two", "a: 1\n  b: 2")),
        (
            ("tools", "  d: x\ntools"),
            ("tools", "  # Why\n  e: y\ntools"),
            ("tools", "  d: x\n  # Why\n  e: y\ntools"),
        ),
        (("  b: two\n", ""), ("one", "1 # note"), ("one\n  b: two", "1 # note")),
        (("  a:", "  d: x\n  a:"), ("tools", '  d: "x"\ntools'), ("  a:", '  d: "x"\n  a:')),
        (
            ("- git", "- git\n- jq"),
            ("# kept", "# changed"),
            ("kept\ntools:\n- git", "changed\ntools:\n- git\n- jq"),
        ),
        (("one", "1"), ("one", "I"), ("  a: one", "<<<<<<< ours\n  a: 1\n=======\n  a: I\n>>>>>>> theirs")),
    ],
)
def test_the_answers_file_merges_by_key_and_keeps_comments(repo, ours, theirs, merged):
    repo.ok("init")
    repo.write(ANSWERS, BASE)
    repo.commit()
    repo.git("branch", "other")
    for branch, change in (("other", theirs), ("main", ours)):
        repo.git("switch", "--quiet", branch)
        repo.write(ANSWERS, BASE.replace(*change))
        repo.commit()
    repo.git("merge", "other", check="<<<" not in merged[1])
    assert (repo.root / ANSWERS).read_text() == BASE.replace(*merged)


def test_two_branches_that_each_begin_the_charter_merge(repo):
    repo.ok("init")
    repo.commit()
    repo.git("branch", "other")
    for branch, key in (("other", "review_policy"), ("main", "quality_gates")):
        repo.git("switch", "--quiet", branch)
        interview(repo, "--revise", key, lines=[f"Says {branch}"])
        repo.commit()
    repo.git("merge", "other")
    assert saved(repo)["answers"] == {"review_policy": "Says other", "quality_gates": "Says main"}
