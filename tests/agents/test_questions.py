"""The hook before an agent's question tool, and each agent's own form of events."""

import json

import pytest

ASKED = "Which database should we use for the orders?"


def send(repo, **payload):
    printed = repo.run("hook", input=json.dumps(payload), cwd=repo.root.parent).stdout
    return json.loads(printed) if printed else None


def ask(repo, question, session="one"):
    given = {"tool_name": "AskUserQuestion", "tool_input": {"questions": [{"question": question}]}}
    reply = send(repo, hook_event_name="PreToolUse", session_id=session, cwd=str(repo.root), **given)
    return reply and reply["hookSpecificOutput"]


def test_a_question_with_an_answer_is_refused_once(repo):
    decision_id = repo.answered(text=ASKED)
    said = ask(repo, ASKED)
    assert set(said) == {"hookEventName", "permissionDecision", "permissionDecisionReason"}
    assert said["permissionDecision"] == "deny"
    assert f'{decision_id} in "checkout": "{ASKED}" -> "PostgreSQL"' in said["permissionDecisionReason"]
    assert (ask(repo, ASKED), bool(ask(repo, ASKED, "two"))) == (None, True)


@pytest.mark.parametrize(
    ("answered", "asked"),
    [
        (ASKED, "which DATABASE should we use, for the orders"),
        ("Don't we use `Redis`?", "Don\u2019t we use \u201cRedis\u201d ?"),
        ("Is sign-in needed (for guests)?", "Is sign in needed - for guests..."),
        ("Is it this or that?", "Is it this, or that"),
        ("Use C++ or C#?", "use c++, or c#"),
        ("默认开启缓存吗\uff1f", "默认\uff0c开启缓存吗?"),
        ("使用 Redis 吗", "使用redis吗。"),
        ("Größe ändern?", "GRÖSSE ÄNDERN"),
    ],
)
def test_the_same_words_in_the_same_order_are_refused(repo, answered, asked):
    repo.answered(text=answered)
    assert ask(repo, asked)["permissionDecision"] == "deny"


@pytest.mark.parametrize(
    ("form", "answered", "asked"),
    [
        ("Should caching be {} by default?", "on", "off"),
        ("Can guests check out {} an account?", "with", "without"),
        ("Do we move the orders from {}?", "MySQL to Redis", "Redis to MySQL"),
        ("Is the parser written in {}?", "C", "C++"),
        ("Is the parser written in {}?", "C#", "C"),
        ("Do orders {} 100 need approval?", ">", "<"),
        ("Do orders {} 100 need approval?", "=", "!="),
        ("Is the retry factor {}?", "1.5", "15"),
        ("Is the retry factor {}?", "1,500", "1.500"),
        ("Is the retry factor {}?", "-1", "1"),
        ("Is the retry factor {}?", ".5", "5"),
        ("Is the order discount {}?", "5%", "5"),
        ("Is the export separator {}?", "','", "';'"),
        ("订单服务默认{}缓存吗", "开启", "关闭"),
        ("重试次数设为{}吗", "-1", "1"),
    ],
)
def test_a_near_question_goes_through_with_the_earlier_decision_as_context(repo, form, answered, asked):
    decision_id = repo.answered(text=form.format(answered))
    said = ask(repo, form.format(asked))
    assert set(said) == {"hookEventName", "additionalContext"}
    assert decision_id in said["additionalContext"]
    assert ask(repo, form.format(asked)) is None
    assert ask(repo, form.format(answered))["permissionDecision"] == "deny"


def test_nothing_is_said_of_a_far_question_or_to_an_agent_that_takes_no_context(repo):
    repo.answered(text=ASKED)
    assert ask(repo, "Who pays for postage?") is None
    assert ask(repo, "???") is None
    near = {
        "tool_input": {"questions": [{"question": "Which databases for the order?"}]},
        "cwd": str(repo.root),
    }
    assert send(repo, hook_event_name="BeforeTool", tool_name="ask_user", **near) is None
    assert (
        send(repo, hook_event_name="preToolUse", tool_name="AskQuestion", conversation_id="c", **near) is None
    )


def test_a_deferred_question_goes_through_with_its_deferral(repo):
    decision_id, _ = repo.deferred(text=ASKED)
    assert f'{decision_id} in "checkout" is deferred' in ask(repo, ASKED)["additionalContext"]


def test_another_missions_answer_an_ended_one_and_an_open_question_go_through(repo):
    repo.ok("mission", "new", "search")
    repo.git("switch", "--quiet", "--create", "checkout")
    repo.answered("SQLite", "--mission", "search", text=ASKED)
    assert ask(repo, ASKED) is None
    general = repo.answered("SQLite", "--mission", "general", text=ASKED)
    assert ask(repo, ASKED, "two")
    waiting = repo.ask(text=ASKED)
    assert ask(repo, ASKED, "three") is None
    repo.ok("withdraw", general, waiting, "--rationale", "No")
    assert ask(repo, ASKED, "four") is None


def test_a_refusal_that_cannot_be_remembered_is_not_made(repo, monkeypatch, tmp_path):
    repo.answered(text=ASKED)
    monkeypatch.setenv("DECIDED_HOME", str(repo.write("a-file", "")))
    assert ask(repo, ASKED) is None


def test_cursor_is_answered_in_its_own_form_and_once(repo):
    decision_id = repo.answered("PostgreSQL", "--file", "db.py", text=ASKED)
    own = {"conversation_id": "c", "workspace_roots": [str(repo.root)]}
    assert decision_id in send(repo, hook_event_name="sessionStart", **own)["additional_context"]
    assert send(repo, hook_event_name="sessionStart", **own) is None
    edit = own | {"tool_name": "Write", "tool_input": {"file_path": "db.py", "content": "x"}}
    assert send(repo, hook_event_name="preToolUse", **edit) is None
    assert decision_id in send(repo, hook_event_name="postToolUse", **edit)["additional_context"]
    question = own | {"tool_name": "AskQuestion", "tool_input": {"questions": [{"prompt": ASKED}]}}
    said = send(repo, hook_event_name="preToolUse", **question)
    assert (said["permission"], decision_id in said["user_message"]) == ("deny", True)
    assert said["agent_message"] == said["user_message"]


def test_copilots_events_with_no_name_and_geminis_question(repo):
    decision_id = repo.answered("PostgreSQL", "--file", "db.py", text=ASKED)
    own = {"sessionId": "c", "cwd": str(repo.root)}
    assert decision_id in send(repo, source="new", **own)["additionalContext"]
    assert (
        decision_id in send(repo, toolName="edit", toolArgs='{"path": "db.py"}', **own)["additionalContext"]
    )
    question = {"tool_name": "ask_user", "tool_input": {"questions": [{"question": ASKED}]}, "timestamp": "t"}
    assert send(repo, hook_event_name="BeforeTool", cwd=str(repo.root), **question)["decision"] == "deny"


@pytest.mark.parametrize(
    ("command", "ours"),
    [
        ("{} open --question 'a; spec-kitty agent decision open'", "decided agent decision"),
        ("cd x && id=$({} open)", "decided agent decision"),
        ("{} widen ID", None),
        ('git commit -m "Use\n{} open"', None),
        ("cat > a.md <<'E'\n{} open\nE", None),
        ("echo {} open", None),
    ],
)
def test_only_real_calls_of_spec_kittys_verbs_are_redirected(repo, command, ours):
    given = {"command": command.format("spec-kitty agent decision"), "timeout": 5}
    event = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": given}
    replaced = {"hookEventName": "PreToolUse", "updatedInput": given | {"command": command.format(ours)}}
    assert send(repo, **event) == (ours and {"hookSpecificOutput": replaced})
    refused = send(repo, turn_id="codex", **event)
    assert (refused and refused["hookSpecificOutput"]["permissionDecision"]) == (ours and "deny")


def test_the_briefing_names_a_mission_that_cannot_be_read(repo):
    repo.write(repo.index, "{")
    said = send(repo, hook_event_name="SessionStart", cwd=str(repo.root))
    assert "kitty-specs/checkout" in said["hookSpecificOutput"]["additionalContext"]
