"""`search`, `why` and `precedent`, and the cache behind them."""

import json
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import decided
from decided.support.user_folders import cache_folder
from helpers.repo import question


def record(repo, statement, *more, why="Because"):
    return repo.ok("record", statement, "--rationale", why, "--mission", "checkout", *more)["decision_id"]


def found(repo, *args, **options):
    return [decision["decision_id"] for decision in repo.ok(*args, **options)["decisions"]]


def settle():
    """Let the files' times pass the tick in which the cache would not trust them."""
    time.sleep(0.06)


@pytest.mark.parametrize(
    ("stored", "typed", "matches"),
    [
        ("Retry failed payments", "pay RETR", True),
        ("Retry failed payments", "payments refunds", False),
        ("Retry failed payments", "ayment", False),
        ("Café orders on Hauptstraße, Łódź", "cafe hauptstrasse lodz", True),
        ("Cafe orders", "CAFE\u0301", True),
        ("Use fail_closed in auth/flows.py", "closed flows.py", True),
        ("注文はデータベースに保存する", "データベース", True),
        ("注文はデータベースに保存する", "保存 注文", True),
        ("注文はデータベースに保存する", "存保", False),
        ("我们使用PostgreSQL数据库", "数据 postgres", True),
        ("Хранить заказы", "заказ".upper(), True),
        ("डेटाबेस चुनें", "डेटा", True),
        ("Cache AND queue", 'cache" OR "nothing', False),
        ("Cache AND queue", "(cache) AND queue* ^", True),
        ("Cache AND queue", "question:cache", False),
        ("Cache AND queue", "*", False),
    ],
)
def test_every_word_is_required_as_a_prefix_and_none_is_syntax(repo, stored, typed, matches):
    decision_id = record(repo, stored)
    assert found(repo, "search", typed) == [decision_id] * matches


def test_search_covers_each_field_ranks_and_takes_the_filters_of_list(repo):
    in_reason = record(repo, "Batch the exports", why="The queue is slow at night and at weekends")
    in_question = repo.answered("Redis", "--option", "Kafka", "--tag", "Infra", text="Which queue?")
    newer = repo.ok("supersede", in_question, "--final-answer", "Celery", "--rationale", "Simpler")[
        "decision_id"
    ]

    ranked = found(repo, "search", "queue")

    assert (ranked[0], set(ranked)) == (newer, {newer, in_question, in_reason})
    assert found(repo, "search", "kafka", "infra", "redis") == [in_question]
    assert found(repo, "search", "queue", "--tag", "infra", "--current", "--since", "1d") == [newer]
    for nothing in (("--status", "open"), ("--flow", "charter"), ("--until", "2020-01-01")):
        assert found(repo, "search", "queue", *nothing) == []
    limited = repo.ok("search", "queue", "--limit", "1", "--mission", "checkout", "--exit-code", exit_code=1)
    assert (limited["count"], limited["total"]) == (1, 3)


def test_the_cache_is_right_at_once_after_a_write_a_checkout_and_a_removal(repo):
    first = record(repo, "Use Redis")
    repo.commit()
    repo.git("switch", "--create", "other")
    for number in range(5):
        settle() if number % 2 else None
        assert found(repo, "search", f"tag{number}") == []
        record(repo, "Use Redis", "--tag", f"tag{number}")
        assert found(repo, "search", f"tag{number}") == [first]
    second = record(repo, "Use Redis streams")
    repo.commit()
    settle()
    assert set(found(repo, "search", "redis")) == {first, second}
    repo.git("switch", "main")
    assert found(repo, "search", "redis") == [first]
    shutil.rmtree(repo.mission)
    assert found(repo, "search", "redis") == []


def test_events_in_a_coordination_worktree_reach_the_cache(repo):
    repo.edit_json(
        repo.mission / "meta.json", lambda meta: meta.update(topology="coord", mission_id="01AAAAAA")
    )
    decision_id = repo.ask()
    before = repo.snapshot()
    repo.ok("resolve", decision_id, "--final-answer", "Redis")
    rows = repo.log.read_bytes()
    for path, data in before.items():
        repo.write(path, data) if data is not None else None
    settle()
    assert found(repo, "search", "redis") == []
    repo.write(".worktrees/checkout-01AAAAAA-coord/kitty-specs/checkout-01AAAAAA/status.events.jsonl", rows)
    assert found(repo, "search", "redis") == [decision_id]


@pytest.mark.parametrize(
    "damage",
    [
        Path.unlink,
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(b"not a database" * 100),
        lambda path: path.write_bytes(path.read_bytes()[:8192]),
        lambda path: path.write_bytes(path.read_bytes().replace(b'{"decision_id"', b'{"decision_id!')),
    ],
)
def test_a_deleted_or_corrupt_cache_is_rebuilt_unasked(repo, damage):
    decision_id = record(repo, "Use Redis")
    settle()
    repo.ok("search", "redis")
    [path] = cache_folder().glob("*.sqlite3")
    damage(path)
    assert found(repo, "search", "redis") == [decision_id]


def test_having_no_cache_folder_works_and_reading_writes_nothing_in_the_repository(
    repo, monkeypatch, tmp_path
):
    decision_id = record(repo, "Use Redis", "--file", "src")
    before = repo.snapshot()
    monkeypatch.setenv("DECIDED_HOME", str(repo.write(tmp_path / "a-file", "")))
    for args in (("search", "redis"), ("why", "src/a.py"), ("precedent", "Redis?")):
        assert found(repo, *args) == [decision_id]
    assert repo.snapshot() == before


def test_searches_beside_writes_each_see_their_own_write(repo):
    def write_then_search(number):
        decided.record_decision(repo.root, "checkout", f"Choice{number}x", rationale="Why")
        return decided.search(repo.root, f"choice{number}x").count

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(write_then_search, range(40))) == [1] * 40


def test_a_damaged_mission_is_named_and_the_others_are_still_searched(repo):
    record(repo, "Use Redis")
    repo.write("kitty-specs/broken/decisions/index.json", "{")
    for _ in range(2):
        result = repo.run("search", "redis", "--json")
        assert (json.loads(result.stdout)["count"], "broken/decisions/index.json" in result.stderr) == (
            1,
            True,
        )


@pytest.mark.parametrize(
    ("stored", "asked", "matches"),
    [
        ("src/db.py", "src/db.py", True),
        ("src/db.py", "./src/", True),
        ("src/db.py", ".", True),
        ("src/", "src/a/b.py", True),
        ("src", "srcs/a.py", False),
        ("src/db.py", "src/db", False),
        ("src/*.py", "src/a.py", True),
        ("src/*.py", "src", True),
        ("src/*.py", "src/a/b.py", False),
        ("src/**/*.py", "src/b.py", True),
        ("src/**/test_?.py", "src/a/b/test_c.py", True),
        ("src/*/api", "src/a/api/b.py", True),
        ("*.sql", "db/migrations/1.sql", True),
        ("*.sql", "db/a.py", False),
        ("app/[id].tsx", "app/[id].tsx", True),
        ("a_b%", "axb/c", False),
    ],
)
def test_why_finds_a_path_what_lies_under_it_and_what_covers_it(repo, stored, asked, matches):
    decision_id = record(repo, "Choice", "--file", stored)
    assert found(repo, "why", asked) == [decision_id] * matches


def test_why_gives_current_decisions_closest_first_from_any_folder(repo):
    old = record(repo, "Use an ORM", "--file", "src/db.py")
    new = repo.ok("supersede", old, "--final-answer", "Plain SQL", "--rationale", "Speed")["decision_id"]
    broad = record(repo, "Type everything", "--file", "src")
    assert found(repo, "why", "db.py", cwd=repo.write("src/db.py", "").parent) == [new, broad]


def test_precedent_finds_a_reworded_question_in_any_mission_and_only_answers_in_force(repo):
    old = repo.answered("PostgreSQL", text="Which database stores the orders?")
    repo.answered("Stripe", key="pay", text="Which payment provider do we use?")
    repo.ask(key="waiting", text="Which database stores the invoices for orders?")
    new = repo.ok("supersede", old, "--final-answer", "SQLite", "--rationale", "Small")["decision_id"]
    repo.ok("mission", "new", "other")

    assert found(repo, "precedent", "What DB should an order be saved in?") == [new]
    assert found(repo, "precedent", "Which colour should the order button have?") == []
    assert found(repo, "precedent", "Should we?") == []
    opened = repo.ok(*question(text="Where are orders stored?"), "--mission", "other", "--precedents")
    assert [decision["decision_id"] for decision in opened["precedents"]] == [new]


def test_precedent_works_without_spaces(repo):
    decision_id = repo.answered("PostgreSQL", text="注文データはどのデータベースに保存しますか")
    assert found(repo, "precedent", "注文を保存するデータベースは") == [decision_id]
    assert found(repo, "precedent", "ボタンの色は何にしますか") == []
