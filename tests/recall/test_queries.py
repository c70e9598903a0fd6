"""Listing and showing."""

import pytest


@pytest.fixture
def ids(repo):
    """Four decisions, opened on the first four days of March 2026."""
    made = {
        "old": repo.answered("PostgreSQL", "--tag", "Storage", "--tag", "ops"),
        "later": repo.deferred(key="cache", flow="specify")[0],
        "open": repo.ask("--tag", "ops", key="queue"),
    }
    made["new"] = repo.ok("supersede", made["old"], "--final-answer", "SQLite", "--rationale", "x")[
        "decision_id"
    ]

    def backdate(index):
        for day, entry in enumerate(index["entries"], 1):
            entry["created_at"] = f"2026-03-0{day}T12:00:00.000000Z"

    repo.edit_json(repo.index, backdate)
    return made


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ("", "new open later old"),
        ("--status open --status Deferred", "open later"),
        ("--status open,cancelled", "open"),
        ("--flow specify", "later"),
        ("--tag ops --tag storage", "new old"),
        ("--since 2026-03-03", "new open"),
        ("--until 2026-03-02", "later old"),
        ("--since 2026-03-02T13:00+02:00 --until 2026-03-03T11:00Z", "later"),
        ("--since 9999d", "new open later old"),
        ("--current", "new open later"),
        ("--limit 2", "new open"),
    ],
)
def test_list_filters_and_puts_the_newest_first(repo, ids, filters, expected):
    assert repo.listed(*filters.split()) == [ids[name] for name in expected.split()]


def test_list_names_its_mission_only_when_narrowed_to_one(repo, ids):
    repo.ok("record", "Use UTC", "--rationale", "Zones")
    everything, one = repo.ok("list", "--limit", "1"), repo.ok("list", "--mission", "checkout")
    assert (everything["count"], everything["total"], everything["mission_slug"]) == (1, 5, None)
    assert (one["count"], one["mission_slug"]) == (4, "checkout")


def test_exit_code_is_1_when_anything_matched(repo, ids):
    assert repo.run("list", "--status", "open", "--exit-code").exit_code == 1
    assert repo.run("list", "--status", "canceled", "--exit-code").exit_code == 0


@pytest.mark.parametrize(
    "bad", ["--status done", "--flow tasks", "--since soon", "--until 1/2/26", "--limit -1"]
)
def test_a_bad_filter_is_named(repo, bad):
    assert (
        repo.fails("DECISION_INVALID_INPUT", "list", *bad.split())["details"]["field"] == bad.split()[0][2:]
    )


def test_show_gives_the_history(repo):
    decision_id, _ = repo.deferred()
    repo.ok("resolve", decision_id, "--final-answer", "Yes", "--resolved-by", "dana")
    history = repo.ok("show", decision_id)["history"]
    assert [(change["status"], change["by"], change["rationale"]) for change in history] == [
        ("open", "cli", None),
        ("deferred", "Test", "Needs figures"),
        ("resolved", "dana", None),
    ]


def test_the_real_missions_hold_sixty_decisions(real):
    assert (real.ok("list", "--source", "ledger")["count"], real.ok("mission", "list")["count"]) == (60, 27)


@pytest.mark.slow
def test_list_and_search_narrow_by_file_person_decider_and_dispute(repo):
    disputed = repo.disputed()
    own = repo.answered("Stripe", "--file", "src/pay/", "--actor", "Dana", "--by", "human", text="Which one?")
    for flags, expected in [
        (["--disputed"], [disputed]),
        (["--file", "src/pay/card.py"], [own]),
        (["--person", "dana"], [own]),
        (["--by", "human"], [own]),
        (["--by", "agent"], []),
    ]:
        found = [decision["decision_id"] for decision in repo.ok("search", "which", *flags)["decisions"]]
        assert repo.listed(*flags) == found == expected
