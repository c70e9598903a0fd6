"""What an agent is told when its hooks fire."""

import json
import time

import pytest

from helpers.repo import Repo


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
        watching.setattr("decided.agents.hook_replies.reply_to", lambda *_: {"was": "called"})
        assert edit(repo, "a.py") is None
    assert repo.recorded("Use UTC", "--file", "a.py", "--mission", "checkout") in edit(repo, "a.py")


def test_a_file_gets_the_decisions_of_its_own_project_wherever_the_shell_is(repo):
    shared = repo.recorded("Use cents", "--file", "pay.py", "--file", "lib/")
    repo.recorded("Use the clock", "--forbid", r"now\(\)")
    repo.commit()
    repo.git("worktree", "add", "--quiet", "trees/w")
    own = Repo(repo.root / "trees/w").recorded("Round down", "--file", "pay.py")
    nested = Repo.create(repo.root / "lib")

    in_main, in_worktree = edit(repo, "pay.py", cwd=nested.root), edit(repo, "trees/w/pay.py")
    assert [each in in_main for each in (shared, own)] == [True, False]
    assert all(each in in_worktree for each in (shared, own, "trees/w"))
    written = {"file_path": "lib/a.py", "content": "now()"}
    in_nested = hook(repo, "PreToolUse", tool_name="Write", tool_input=written)
    assert (shared in in_nested, "DECISION_VIOLATED" in in_nested) == (True, False)


def test_a_monorepos_ban_reaches_a_project_in_a_subfolder(repo):
    ban = repo.recorded("Use the clock", "--forbid", r"now\(\)")
    own = Repo(repo.write("shop/decided.toml", "").parent).recorded("Use cents", "--file", "a.py")
    context = hook(
        repo, "PreToolUse", tool_name="Write", tool_input={"path": "shop/a.py", "content": "now()"}
    )
    assert (ban in context, own in context) == (True, True)


def test_a_patch_that_spans_projects_is_told_of_each_that_can_be_read(repo):
    other, broken = (Repo.create(repo.root.parent / name) for name in ("other", "broken"))
    ids = [each.recorded("Use UTC", "--file", "a.py") for each in (repo, other)]
    broken.write("decided.toml", "broken = ")
    patch = "".join(f"*** Add File: {path}\n+x\n" for path in ("../broken/a.py", "../other/a.py", "a.py"))
    context = hook(repo, "PreToolUse", tool_name="apply_patch", tool_input={"command": patch})
    assert context.index(ids[0]) < context.index("In the project at") < context.index(ids[1])


def test_a_quiet_file_is_looked_at_again_when_it_comes_to_be_in_another_project(repo):
    repo.answered()
    time.sleep(0.06)
    assert edit(repo, "lib/a.py") is None
    assert Repo.create(repo.root / "lib").recorded("Use UTC", "--file", "a.py") in edit(repo, "lib/a.py")


def test_each_root_of_a_workspace_is_briefed_whatever_marks_come_first(repo):
    other = Repo.create(repo.root.parent / "other")
    ids = [each.recorded("Use UTC") for each in (repo, other)]
    roots = ["/c:/gone", str(repo.root), str(other.root)]
    event = json.dumps({"hook_event_name": "sessionStart", "workspace_roots": roots})
    printed = repo.run("hook", input=f"\ufeff\ufeff{event}".encode()).stdout
    assert all(each in printed for each in ids)


@pytest.mark.slow
@pytest.mark.parametrize("left_out", ["tree:0", "blob:none"])
def test_in_a_partial_clone_neither_the_hook_nor_why_fetches(repo, monkeypatch, left_out):
    text = "".join(f"line {n}\n" for n in range(20))
    repo.write("old.py", text)
    moved, kept = (repo.recorded(f"Keep {name}", "--file", name) for name in ("old.py", "new.py"))
    repo.commit()
    (repo.root / "old.py").unlink()
    for n in range(6):
        repo.write("new.py", f"{text}{n}\n")
        repo.commit()
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "--quiet", f"--filter={left_out}", repo.root.as_uri(), "../clone")
    clone, trace = Repo(repo.root.parent / "clone"), repo.root.parent / "trace"
    monkeypatch.setenv("GIT_TRACE", str(trace))

    assert hook(clone, "SessionStart")
    assert kept in edit(clone, "new.py")
    said = clone.run("why", "new.py").output
    assert (kept in said, moved in said, "partial clone" in said) == (True, False, True)
    assert "upload-pack" not in trace.read_text()
