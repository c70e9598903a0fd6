"""What an agent is told when its hooks fire."""

import json
import time

import pytest


def hook(repo, event, cwd=None, session="one", **more):
    """The context that the hook adds, or None."""
    payload = {"hook_event_name": event, "session_id": session, "cwd": str(cwd or repo.root), **more}
    result = repo.run("hook", input=json.dumps(payload), cwd=repo.root.parent)
    assert result.exit_code == 0
    if not result.stdout:
        return None
    output = json.loads(result.stdout)["hookSpecificOutput"]
    assert output["hookEventName"] == event
    return output["additionalContext"]


def edit(repo, path, **more):
    return hook(repo, "PreToolUse", tool_name="Edit", tool_input={"file_path": str(repo.root / path)}, **more)


@pytest.mark.parametrize("source", ["startup", "compact"])
def test_a_conversation_starts_with_the_briefing_if_there_is_one(repo, source):
    assert hook(repo, "SessionStart", source=source) is None
    repo.answered()
    assert (
        hook(repo, "SessionStart", repo.mission, source=source)
        == repo.ok("recall", "--mission", "checkout")["briefing"]
    )


def test_a_files_decisions_are_told_once_in_a_context(repo):
    decision_id = repo.answered("PostgreSQL", "--file", "src/db.py")

    assert decision_id in edit(repo, "src/db.py")
    assert (edit(repo, "src/db.py"), edit(repo, "src/other.py"), edit(repo, "../outside.py")) == (
        None,
        None,
        None,
    )

    assert edit(repo, "src/db.py", session="../two")
    assert edit(repo, "src/db.py", agent_id="helper")
    hook(repo, "SessionStart", source="compact")
    assert edit(repo, "src/db.py")


def test_a_codex_patch_is_told_about_each_of_its_files(repo):
    ids = [repo.answered("Yes", "--file", f"src/{name}.py", key=name) for name in "ab"]
    patch = "*** Begin Patch\n*** Update File: a.py\n@@\n-x\n+y\n*** Add File: b.py\n+z\n*** End Patch"
    here = repo.write("src/a.py", "").parent
    context = hook(repo, "PreToolUse", here, tool_name="apply_patch", tool_input={"command": patch})
    assert all(decision_id in context for decision_id in ids)


@pytest.mark.parametrize(
    "payload",
    [
        b"",
        b"not json",
        b"[]",
        b"\xff",
        b'{"hook_event_name": "Stop"}',
        b'{"hook_event_name": "SessionStart", "cwd": "/no/where"}',
        b'{"hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": 7}',
    ],
)
@pytest.mark.slow
def test_the_hook_always_exits_0_and_is_silent_with_nothing_to_say(repo, payload):
    repo.write("decided.toml", "broken = ")
    done = repo.spawn("hook", "--from-a-newer-release", "word", input=payload)
    assert (done.returncode, done.stdout) == (0, b"")


def test_at_most_two_strong_leads_are_given_as_guesses_and_weak_ones_never(repo):
    weak = repo.answered()
    repo.write(repo.mission / "tasks/WP01.md", "---\nowned_files: [src/a.py, src/b.py]\n---\n")
    strong = [repo.recorded(f"Rule {n} for src/a.py") for n in range(3)]
    context = edit(repo, "src/a.py")
    assert (sum(each in context for each in strong), context.count("(a guess: named)")) == (2, 2)
    assert weak not in context
    assert edit(repo, "src/b.py") is None


@pytest.mark.parametrize(
    ("tool", "given", "warns"),
    [
        ("Edit", {"old_string": "b = 1", "new_string": "b = now()"}, True),
        ("Edit", {"old_string": "later", "new_string": "now"}, True),
        ("Edit", {"old_string": "a = now()\nb = 1", "new_string": "a = now()\nb = 2"}, False),
        ("Edit", {"old_string": "b = 1", "new_string": "b = now()  # decided: ignore"}, False),
        ("MultiEdit", {"edits": [{"old_string": "b = 1", "new_string": "b = now()"}]}, True),
        ("Write", {"content": "a = now()\r\n"}, False),
        ("Write", {"content": "a = now()\na = now()\n"}, True),
        ("apply_patch", {"command": "*** Update File: a.py\n@@\n a = now()\n-b = 1\n+b = now()\n"}, True),
        ("apply_patch", {"command": "*** Update File: a.py\n@@\n-a = now()\n+a = 2\n"}, False),
        ("apply_patch", {"command": "*** Add File: b.py\n+a = now()\n"}, False),
    ],
)
def test_an_edit_that_adds_a_forbidden_line_is_pointed_out_every_time(repo, tool, given, warns):
    repo.write("a.py", "a = now()\nb = 1\nc = later()\n")
    decision_id = repo.recorded("Use the clock", "--file", "a.py", "--forbid", r"now\(\)")
    edit(repo, "a.py")
    given = given if tool == "apply_patch" else given | {"file_path": "a.py"}
    for _ in range(2):
        context = hook(repo, "PreToolUse", tool_name=tool, tool_input=given) or ""
        assert ("DECISION_VIOLATED" in context, decision_id in context) == (warns, warns)


def test_a_file_with_nothing_to_say_is_passed_over_until_a_decision_is_written(repo, monkeypatch):
    repo.answered()
    time.sleep(0.06)  # A file's time can be trusted only after one tick.
    assert edit(repo, "a.py") is None
    with monkeypatch.context() as watching:
        watching.setattr("decided.hooks.answers.reply_to", lambda *_: {"was": "called"})
        assert edit(repo, "a.py") is None
    assert repo.recorded("Use UTC", "--file", "a.py", "--mission", "checkout") in edit(repo, "a.py")
