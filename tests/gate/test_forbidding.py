"""`--forbid`: decisions that the gate holds the code to."""

import pytest

from support.repo import apply

NAIVE = r"datetime\.now\(\)"


def forbidding(repo, *more, pattern=NAIVE):
    return repo.ok(
        "record", "Store times in UTC", "--rationale", "Shops span zones", "--forbid", pattern, *more
    )


def violations(repo, *more):
    return [
        (f["path"], f["line"]) for f in repo.report(*more)["findings"] if f["kind"] == "DECISION_VIOLATED"
    ]


def test_a_matching_line_fails_the_gate_with_the_decision_and_its_reason(repo):
    repo.write(
        "src/clock.py", "import datetime\nnow = datetime.now()\nok = datetime.now()  # decided: ignore\n"
    )
    repo.write("tools/other.py", "datetime.now()\n")
    made = forbidding(repo, "--file", "src/**/*.py")
    assert (made["forbid"], made["already_matching"]) == ([NAIVE], 1)
    [found] = repo.ok("verify", exit_code=1)["findings"]
    assert (found["kind"], found["path"], found["line"]) == ("DECISION_VIOLATED", "src/clock.py", 2)
    assert made["decision_id"] in found["detail"]
    assert "Shops span zones" in found["detail"]


def test_with_no_files_it_covers_tracked_text_but_never_the_ledger(repo):
    repo.write("a.txt", "pickle\n")
    repo.write("b.bin", b"\0pickle\n")
    forbidding(repo, "--tag", "pickle", pattern="pickle")
    repo.commit()
    repo.write("untracked.txt", "pickle\n")
    assert violations(repo) == [("a.txt", 1)]


@pytest.mark.parametrize(
    "content",
    [
        "x\r\ncafé\r\n".encode(),
        "x\ncafé".encode("utf-8-sig"),
        "x\r\ncafé\r\n".encode("utf-16"),
        "x\ncafé\n".encode("cp1252"),
    ],
)
def test_a_file_is_searched_however_it_was_saved(repo, content):
    repo.write("menu.txt", content)
    forbidding(repo, "--file", "menu.txt", pattern="^café$")
    assert violations(repo) == [("menu.txt", 2)]


def test_under_changed_only_added_lines_count_in_any_mission(repo):
    body = "".join(f"line {n}\n" for n in range(20))
    repo.write("src/old.py", f"datetime.now()\n{body}")
    forbidding(repo, "--file", "src/old.py", "--file", "src/new.py")
    repo.commit()
    assert violations(repo, "--changed", "HEAD") == []
    repo.git("mv", "src/old.py", "src/moved.py")
    repo.write("src/moved.py", f"datetime.now()\n{body}datetime.now()\n")
    repo.write("src/new.py", "x = datetime.now()\n")
    assert violations(repo, "--changed", "HEAD") == [("src/moved.py", 22), ("src/new.py", 1)]


@pytest.mark.parametrize(
    "ending", [("supersede", "--final-answer", "Local time"), ("withdraw",), ("reopen",)]
)
def test_a_decision_that_has_ended_forbids_nothing(repo, ending):
    repo.write("a.py", "datetime.now()\n")
    decision_id = forbidding(repo, "--file", "a.py")["decision_id"]
    repo.ok(ending[0], decision_id, *ending[1:], "--rationale", "One shop is left")
    assert violations(repo) == []
    assert [d["forbid"] for d in repo.ok("list", "--current")["decisions"] if d["forbid"]] == []


def test_patterns_are_given_on_resolve_and_changed_by_amend(repo):
    repo.write("a.py", "eval(x)\nexec(x)\n")
    repo.commit()
    decision_id = repo.ask()
    assert (
        repo.ok("resolve", decision_id, "--final-answer", "No", "--forbid", "eval")["already_matching"] == 1
    )
    amended = repo.ok("amend", decision_id, "--forbid", "exec", "--drop-forbid", "eval")
    assert amended["forbid"] == ["exec"]
    assert violations(repo) == [("a.py", 2)]


@pytest.mark.parametrize("pattern", ["now(", "(?<!utc)now", r"(a)\1", ""])
def test_a_pattern_that_cannot_be_used_is_refused(repo, pattern):
    error = repo.fails("DECISION_INVALID_INPUT", "record", "UTC", "--rationale", "Zones", "--forbid", pattern)
    assert "forbid" in error["error"]


def test_a_bad_pattern_in_a_clone_fails_the_gate_and_its_fix_works(repo):
    made = forbidding(repo)
    path = (repo.root / made["path"]).with_suffix(".json")
    repo.edit_json(path, lambda stored: stored.update(forbid=["-(oops"]))
    [found] = repo.report()["findings"]
    assert found["kind"] == "LEDGER_UNREADABLE"
    apply(repo, found)
    assert repo.kinds() == []


def test_a_pattern_that_would_backtrack_for_years_is_answered(repo):
    repo.write("a.txt", "a" * 100_000 + "!\n")
    assert forbidding(repo, "--file", "a.txt", pattern="^(a+)+$")["already_matching"] == 0


def test_a_rename_does_not_end_what_is_forbidden(repo):
    repo.write("src/pay/a.py", "x = 1\n")
    forbidding(repo, "--file", "src/pay/*.py")
    repo.commit()
    repo.git("mv", "src/pay", "src/payments")
    repo.commit()
    repo.write("src/payments/b.py", "datetime.now()\n")
    assert violations(repo) == violations(repo, "--changed", "HEAD") == [("src/payments/b.py", 1)]
