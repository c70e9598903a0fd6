"""People's answers: from transcripts into the inbox, the journal and the ledger, with no model."""

import json
import sqlite3
import stat
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import msgspec
import pytest
from msgspec.structs import replace

import decided
from decided.capture import store
from decided.core import limits
from helpers.repo import SAMPLES, Repo, needs_samples
from helpers.transcripts import Claude, codex, codex_answered

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


@pytest.fixture
def repo(empty):
    empty.ok("project", "add")
    return Repo(empty.root, "general")


def captured(repo):
    repo.ok("capture")
    return repo.ok("inbox")["items"]


def answers(repo):
    return sorted(item["answer"] for item in captured(repo))


def journal(repo, *args):
    return json.loads(repo.run("journal", *args, "--json").stdout)


@needs_samples
def test_the_shared_transcripts_give_their_right_answers(repo):
    expected = set()
    for name, file in json.loads((SAMPLES / "transcripts/expected.json").read_text()).items():
        folder = ".claude/projects/p" if file["harness"] == "claude" else ".codex/sessions"
        repo.write(
            Path.home() / folder / name,
            (SAMPLES / "transcripts" / name).read_text().replace("/home/dev/project", str(repo.root)),
        )
        for q in (q for q in file["questions"] if q["answer"]):
            note = None if q["notes"] == q["answer"] else q["notes"]
            expected.add(
                (q["call_id"], q["question"], q["header"], *q["options"], q["answer"], note, q["ts"][:23])
            )

    found = {
        (i["call_id"], i["question"], i["header"], *i["options"], i["answer"], i["rationale"], i["ts"][:23])
        for i in captured(repo)
    }

    assert (found, len(found)) == (expected, 15)


@pytest.mark.parametrize(
    ("result", "block", "expected"),
    [
        ("User rejected tool use", {"is_error": True}, []),
        ({"answers": {}, "afkTimeoutMs": 60000}, {}, []),
        ({"answers": {"Which database?": "[No preference]"}}, {}, []),
        (
            {"answers": {"Which database?": "x"}, "annotations": {"Which database?": {"unanswered": True}}},
            {},
            [],
        ),
        (
            {
                "answers": {"Which database?": "(notes only)"},
                "annotations": {"Which database?": {"notes": "Any"}},
            },
            {},
            ["Any"],
        ),
        ({"answers": {}, "response": "Neither"}, {}, ["Neither"]),
        ({"answers": [7]}, {}, []),
        (
            None,
            {"content": 'User has answered your questions: "Which database?"="The "big" one". Go on.'},
            ['The "big" one'],
        ),
    ],
)
def test_only_an_answered_question_is_a_decision(repo, result, block, expected):
    Claude(repo.root).ask().result(result, **block)
    assert answers(repo) == expected


def test_a_codex_note_is_the_rationale_or_the_answer_and_an_archive_adds_nothing(repo):
    path = codex(repo.root, *codex_answered("Kafka", "user_note: We run it"))
    [item] = captured(repo)
    assert (item["harness"], item["answer"], item["rationale"]) == ("codex", "Kafka", "We run it")
    path.unlink()
    later = [{**each, "call_id": "call_2"} for each in codex_answered("None of the above", "user_note: NATS")]
    archived = codex(repo.root, *codex_answered("Kafka"), *later, folder="archived_sessions")
    Path(f"{archived}.zst").write_bytes(zstd.compress(archived.read_bytes()))
    archived.unlink()
    assert answers(repo) == ["Kafka", "NATS"]


def test_a_compressed_transcript_may_have_several_frames_and_one_cut_short_is_reported(repo):
    path = codex(repo.root, *codex_answered("Kafka"))
    first, _, rest = path.read_bytes().partition(b"\n")
    path.unlink()
    frames = zstd.compress(first + b"\n") + zstd.compress(rest)
    Path(f"{path}.zst").write_bytes(frames[:-20])
    assert "damaged" in repo.run("capture").stderr
    Path(f"{path}.zst").write_bytes(frames)
    assert answers(repo) == ["Kafka"]


def test_consent_to_a_model_is_given_and_taken_back(repo):
    assert repo.ok("project", "add", "--llm")["mine"] is True
    assert repo.ok("project", "add", "--no-llm")["mine"] is False


def test_every_account_subfolder_and_worktree_is_read_and_a_fork_adds_nothing(repo, tmp_path, monkeypatch):
    repo.commit()
    repo.git("worktree", "add", tmp_path / "lane")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "elsewhere"))
    Claude(repo.root / "src").answered("A")
    Claude(tmp_path / "lane", "fork", ".claude-work").answered("A").answered("B", call="toolu_2")
    Claude(repo.root, "three", tmp_path / "elsewhere").answered("C", call="toolu_3")
    assert answers(repo) == ["A", "B", "C"]


def test_a_linked_folder_of_transcripts_is_read_and_a_link_inside_it_is_reported(repo, tmp_path):
    Claude(repo.root, account=".config/claude").answered("A")
    Claude(repo.root, "two", tmp_path / "dotfiles").answered("B", call="toolu_2")
    (Path.home() / ".claude").mkdir()
    (top := Path.home() / ".claude/projects").symlink_to(tmp_path / "dotfiles/projects")
    (top / "renamed").symlink_to(top / "slug")
    (top / "away").symlink_to(repo.root)
    assert (repo.ok("capture")["links"], answers(repo)) == ([str(top.resolve() / "away")], ["A", "B"])
    assert "Passed over the link" in repo.run("capture").stdout


def test_a_removed_worktrees_conversations_are_kept_on_evidence_alone(repo, tmp_path):
    repo.commit()
    repo.git("worktree", "add", tmp_path / "seen")
    repo.ok("capture")
    repo.git("worktree", "add", tmp_path / "unseen", "-b", "fix/tax")
    for name in ("seen", "unseen"):
        repo.git("worktree", "remove", tmp_path / name)
    (tmp_path / "another").mkdir()
    for folder, branch in (
        ("seen/src", None),
        ("unseen", "fix/tax"),
        ("a", "main"),
        ("b", "x"),
        ("another", "fix/tax"),
    ):
        talk = Claude(tmp_path / folder, folder[:4]).row("user", "Hello", gitBranch=branch)
        talk.answered(folder, call=folder)
    head = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=repo.root, text=True).strip()
    for answer, commit in (("Ours", head), ("Theirs", "1" * 40)):
        codex(
            tmp_path / "gone",
            *codex_answered(answer),
            folder=f"sessions/{answer}",
            git={"commit_hash": commit},
        )

    assert answers(repo) == ["Ours", "seen/src", "unseen"]

    repo.ok("project", "remove", "--purge")
    assert b"seen" not in store.path().read_bytes()


def test_other_and_paused_projects_and_links_leave_no_trace(repo, tmp_path):
    Claude(repo.root).answered("Before")
    captured(repo)
    Claude(f"{repo.root}-private", "private").answered("Unregistered", call="toolu_2")
    outside = Claude(repo.root, "outside", tmp_path / "no-account").answered("Linked", call="toolu_3").path
    (Path.home() / ".claude/projects/slug/link.jsonl").symlink_to(outside)
    (Path.home() / ".claude/projects/folder").symlink_to(outside.parent)
    assert answers(repo) == ["Before"]
    repo.ok("project", "pause")
    Claude(repo.root, "paused").answered("Meanwhile", call="toolu_4")

    assert answers(repo) == ["Before"]

    assert not any(word in store.path().read_bytes() for word in (b"private", b"Linked", b"Meanwhile"))
    repo.ok("project", "resume", "shop")
    assert answers(repo) == ["Before", "Meanwhile"]


def test_only_new_bytes_are_read_even_between_a_question_and_its_half_written_answer(repo):
    talk = Claude(repo.root).row("user", "x" * 50_000).ask()
    assert repo.ok("capture")["bytes_read"] == (before := talk.path.stat().st_size)
    whole = talk.result({"answers": {"Which database?": "Redis"}}).path.read_bytes()
    talk.path.write_bytes(whole[:-20])
    assert answers(repo) == []

    talk.path.write_bytes(whole)

    assert [repo.ok("capture")["bytes_read"] for _ in range(2)] == [len(whole) - before, 0]
    assert answers(repo) == ["Redis"]
    Claude(repo.root).answered("Rewritten", call="toolu_2").row("user", "y" * 60_000)
    assert answers(repo) == ["Redis", "Rewritten"]


def test_bad_rows_and_bad_files_stop_nothing(repo, monkeypatch):
    monkeypatch.setattr(limits, "TRANSCRIPT_ROW_BYTES", 2000)
    talk = (
        Claude(repo.root)
        .row("user", "AskUserQuestion " * 1000)
        .row("assistant", [7, {"type": "tool_use", "name": "AskUserQuestion"}])
    )
    with talk.path.open("ab") as file:
        file.write(b'\xff AskUserQuestion\n["AskUserQuestion"]\n')
    talk.answered("Half an emoji \ud83d")
    talk.path.with_name("junk.jsonl").write_bytes(b"\x00\xff" * 1000)
    talk.path.with_name("junk.jsonl.zst").write_bytes(b"not compressed")
    assert "junk.jsonl.zst" in repo.run("capture").stderr
    assert [item["answer"] for item in repo.ok("inbox")["items"]] == ["Half an emoji ?"]


def test_the_store_is_private_masked_versioned_and_holds_no_other_words(repo):
    Claude(repo.root).row("user", "idle chatter").answered("Ask sam@example.com").ask(
        "Use token=abcd1234?", "toolu_2"
    )
    assert answers(repo) == ["Ask sam@example.com"]
    assert not any(word in store.path().read_bytes() for word in (b"chatter", b"abcd1234"))
    assert repo.ok("promote", "--yes", captured(repo)[0]["id"])["final_answer"] == "Ask [email]"
    assert [stat.S_IMODE(path.stat().st_mode) for path in (store.path().parent, store.path())] == [
        0o700,
        0o600,
    ]
    with closing(sqlite3.connect(store.path())) as db:
        db.execute("PRAGMA user_version = 2")
    assert "Upgrade" in repo.fails("LEDGER_UNREADABLE", "inbox")["error"]
    store.path().write_bytes(b"garbage" * 100)
    assert "Move it aside" in repo.fails("LEDGER_UNREADABLE", "inbox")["error"]


def test_a_secret_answer_is_masked_in_every_text_of_its_item(repo):
    secret = "tulip" + "772"
    Claude(repo.root).answered(secret, "What is the staging password?", note=f"Sam chose {secret}")
    [item] = captured(repo)
    assert (item["answer"], item["rationale"]) == ("[secret]", "Sam chose [secret]")
    assert secret.encode() not in store.path().read_bytes()


def test_what_an_earlier_release_stored_unmasked_is_not_listed_promoted_or_doubled(repo):
    secret = "tulip" + "772"
    Claude(repo.root).answered(secret, "What is the staging password?")
    repo.ok("capture")
    with store.opened() as db:
        [item] = store.items(db)
        db.execute("DELETE FROM transcripts")  # So the transcript is read again.
        old = replace(item, id="0123456789ab", answer=secret, options=[secret, "Skip"])
        db.execute("UPDATE items SET id = ?, json = ?", [old.id, msgspec.json.encode(old)])

    [listed] = repo.ok("inbox")["items"]
    assert (listed["id"], listed["answer"], listed["options"]) == (
        "0123456789ab",
        "[secret]",
        ["[secret]", "Skip"],
    )
    assert "Answer     [secret]" in repo.run("promote", old.id, "--dry-run").stdout
    assert captured(repo) == [listed]
    assert secret.encode() not in store.path().read_bytes()
    [decision] = decided.promote(repo.root, None, [listed["id"]]).decisions
    assert (decision.final_answer, decision.evidence[0].call_id) == ("[secret]", None)
    assert secret not in str(repo.snapshot())


def test_promote_without_a_terminal_writes_only_with_yes(repo):
    Claude(repo.root).answered()
    [item] = captured(repo)
    assert "--yes" in repo.fails("DECISION_INVALID_INPUT", "promote", item["id"])["error"]
    assert repo.run("promote", item["id"]).exit_code == 1
    assert repo.snapshot() == {}


def test_captures_that_race_and_are_killed_lose_and_double_nothing(repo):
    for number in range(60):
        Claude(repo.root, f"s{number}").answered(str(number), call=f"toolu_{number}")
    children = [
        subprocess.Popen(["decided", "capture"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        for _ in range(6)
    ]
    for child in children[:3]:
        time.sleep(0.15)
        child.kill()
    assert [child.wait() for child in children][3:] == [0, 0, 0]
    assert answers(repo) == sorted(map(str, range(60)))


def test_promote_shows_and_then_writes_a_decision_with_its_evidence_once(repo):
    Claude(repo.root).answered("Postgres", note="We run it")
    [item] = captured(repo)
    assert "Postgres" in repo.run("promote", item["id"], "--dry-run").stdout
    assert repo.snapshot() == {}

    shown = repo.run("promote", "--yes", item["id"][:6], cwd=Path.home()).stdout
    decision = repo.ok("promote", "--yes", item["id"])

    assert shown.index("Postgres") < shown.index("Promoted")
    assert (decision["idempotent"], decision["origin"], decision["decided_by"]) == (True, "captured", "human")
    assert (decision["slot_key"], decision["rationale"], decision["other_answer"]) == (
        f"capture.{item['id']}",
        "We run it",
        True,
    )
    assert decision["evidence"] == [
        {
            "harness": "claude-code",
            "conversation_id": "one",
            "call_id": "toolu_1",
            "at": item["ts"],
            "quote": "Postgres",
        }
    ]
    assert (decision["resolved_at"], captured(repo), repo.kinds("--strict")) == (
        "2026-03-02T10:00:00.000000Z",
        [],
        [],
    )
    repo.assert_in_step()


@pytest.mark.parametrize("known", [None, "SQLite", "Redis"])
def test_a_question_that_the_ledger_has_is_linked_and_not_doubled(repo, known):
    repo.ok("mission", "new", "checkout")
    decision_id = repo.answered(known) if known else repo.ask()
    Claude(repo.root).answered("SQLite", question="which  database")
    [item] = captured(repo)
    assert item["decision_id"] == decision_id

    result = repo.run("promote", "--yes", item["id"], "--json")

    decision = json.loads(result.stdout)
    assert (repo.listed(), decision["final_answer"], len(decision["evidence"])) == (
        [decision_id],
        known or "SQLite",
        0 if known == "Redis" else 1,
    )
    assert ("another outcome" in result.stderr) == bool(captured(repo)) == (known == "Redis")


@pytest.mark.parametrize(("at", "waits"), [("2020-01-01T00:00:00Z", False), ("2999-01-01T00:00:00Z", True)])
def test_a_return_to_a_superseded_answer_is_not_taken_for_the_old_decision(repo, at, waits):
    repo.ok("mission", "new", "checkout")
    repo.ok("supersede", repo.answered("SQLite"), "--final-answer", "Redis", "--rationale", "Faster")
    Claude(repo.root).answered("SQLite", at=at)
    said = repo.run("promote", "--yes", captured(repo)[0]["id"]).stderr
    assert ("stays in the inbox" in said) == bool(captured(repo)) == waits


def test_promoting_into_a_mission_writes_to_no_other(repo):
    for name in ("here", "there"):
        repo.ok("mission", "new", name)
    waiting = repo.ask("--mission", "there")
    Claude(repo.root).answered("SQLite", question="Which database?")
    [item] = captured(repo)
    assert item["mission"] == "there"
    assert (
        f"answers {waiting}, which waits in the mission there"
        in repo.run("promote", item["id"], "--dry-run").stderr
    )

    assert repo.ok("promote", "--yes", item["id"], "--mission", "here")["mission_slug"] == "here"

    before = repo.snapshot()
    assert (
        "already in the mission here"
        in repo.run("promote", "--yes", item["id"], "--mission", "there", "--tag", "t").stderr
    )
    assert (repo.snapshot(), repo.ok("show", waiting)["status"]) == (before, "open")


@pytest.mark.parametrize("how", ["before the command", "after it", "environment"])
def test_a_root_names_the_project_that_is_purged(repo, how, monkeypatch):
    other = Repo.create(repo.root.with_name("other"))
    other.ok("project", "add")
    Claude(repo.root).answered("Ours")
    assert (answers(repo), repo.ok("inbox", "--root", other.root)["count"]) == (["Ours"], 0)
    repo.fails("DECISION_INVALID_INPUT", "project", "remove", "shop", "--purge", "--root", other.root)
    root = ["--root", "../other"] if how != "environment" else []
    if not root:
        monkeypatch.setenv("DECIDED_ROOT", "../other")
    purge = ["project", "remove", "--purge"]

    assert (
        "Removed other" in repo.run(*(root + purge if how == "before the command" else purge + root)).stdout
    )
    assert answers(repo) == ["Ours"]


def test_dismissing_and_removing_keep_what_was_captured_unless_it_is_purged(repo):
    Claude(repo.root).answered()
    [item] = captured(repo)
    repo.fails("DECISION_NOT_FOUND", "dismiss", item["id"], "nothing")
    repo.ok("dismiss", item["id"])
    repo.ok("project", "add", "--name", "store")
    assert (captured(repo), journal(repo, "--day", "2026-03-02")[0]["project"]) == ([], "store")
    repo.ok("project", "remove")
    assert (repo.ok("project", "list")["count"], repo.ok("inbox", "--all")["count"]) == (0, 1)
    repo.ok("project", "add", "--name", "store")
    repo.ok("project", "remove", "store", "--purge")
    assert b"SQLite" not in store.path().read_bytes()[16:]


@pytest.mark.parametrize(
    ("period", "expected"),
    [
        ("", ""),
        ("--day 2026-03-02", "A"),
        ("--week 2026-W10", "A B"),
        ("--week 2026-03-09", "C"),
        ("--since 2026-03-08", "B C"),
        ("--since 2026-03-02 --until 2026-03-08 --project shop --no-llm", "A B"),
        ("--since 9999d", "A B C"),
    ],
)
def test_the_journal_captures_first_and_covers_its_period(repo, period, expected):
    talk = Claude(repo.root)
    for answer, day in zip("ABC", (2, 8, 9), strict=True):
        talk.answered(answer, call=answer, at=f"2026-03-0{day}T23:00:00Z")
    assert [entry["answer"] for entry in journal(repo, *period.split())] == expected.split()


def test_the_journals_days_are_local_and_its_keys_fixed(repo):
    Claude(repo.root).answered(at="2026-03-02T23:00:00Z")
    [entry] = json.loads(repo.sh("TZ=JST-9 decided journal --day 2026-03-03 --json").stdout)
    assert " ".join(entry) == "answer conversation_id harness header options project question source ts"
    assert (
        "shop, 2026-03-03\n  Decided by people\n"
        in repo.sh("TZ=JST-9 decided journal --day 2026-03-03").stdout
    )
    for bad in (("--day", "2026-03-02", "--since", "7d"), ("--week", "10"), ("--project", "other")):
        repo.fails("DECISION_INVALID_INPUT", "journal", *bad)


@pytest.mark.slow
def test_init_capture_registers_the_project_and_its_hook_captures_in_the_background(empty):
    theirs = empty.write(".claude/settings.json", '{ "model": "x" }')
    empty.ok("init", "--agent", "claude")
    empty.ok("init", "--capture")
    assert {"Stop", "PreCompact"} <= json.loads(theirs.read_text())["hooks"].keys()
    Claude(empty.root).answered()

    done = empty.spawn("hook", input=json.dumps({"hook_event_name": "Stop", "cwd": str(empty.root)}).encode())

    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    deadline = time.monotonic() + 60
    while not empty.ok("inbox")["count"]:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    empty.ok("init", "--uninstall")
    assert theirs.read_text() == '{ "model": "x" }'


def test_a_removed_projects_items_pass_to_no_other_and_can_still_be_purged(repo, tmp_path):
    Claude(repo.root).answered()
    [item] = captured(repo)
    name = repo.ok("project", "remove")["name"]
    other = tmp_path / "elsewhere" / name
    other.mkdir(parents=True)
    assert "--purge" in repo.fails("DECISION_INVALID_INPUT", "project", "add", str(other))["error"]
    assert repo.ok("inbox", "--project", name)["items"] == [item]
    repo.ok("project", "remove", name, "--purge")
    repo.ok("project", "add", str(other))
    assert captured(repo) == []


def test_adding_a_worktree_finds_its_project(repo, tmp_path):
    repo.git("commit", "--allow-empty", "-m", "Start")
    repo.git("worktree", "add", str(tmp_path / "side"))
    paused = repo.ok("project", "pause")
    assert repo.ok("project", "add", str(tmp_path / "side")) == paused
    assert "is paused" in repo.run("project", "add").stdout


def test_free_text_beside_an_answer_is_its_rationale(repo):
    Claude(repo.root).ask().result({"answers": {"Which database?": "SQLite"}, "response": "For now"})
    assert [(item["answer"], item["rationale"]) for item in captured(repo)] == [("SQLite", "For now")]


def test_answers_are_found_wherever_a_read_buffer_ends(repo):
    talk = Claude(repo.root)
    for number in range(150):
        talk.row("user", "x" * (number * 997 % 9000)).answered(str(number), call=f"toolu_{number}")
    assert repo.ok("capture")["bytes_read"] == talk.path.stat().st_size
    assert sorted(map(int, answers(repo))) == list(range(150))


def test_a_second_answer_to_one_question_is_kept_too(repo):
    def reply(answer):
        given = json.dumps([{"questionItemId": "call_1", "question": "Which queue?", "answer": answer}])
        tag = "send_user_message_question_reply"
        return {"type": "message", "role": "user", "content": [{"text": f"<{tag}>{given}</{tag}>"}]}

    codex(repo.root, reply("Kafka"), reply("Redis"), reply("Redis"))
    assert sorted(answers(repo)) == ["Kafka", "Redis"]
