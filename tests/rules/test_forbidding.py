"""`--forbid`: decisions that the gate holds the code to."""

import pytest

from helpers.repo import apply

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
    "ending", [("supersede", "--final-answer", "Local time", "--drop-rules"), ("withdraw",), ("reopen",)]
)
def test_a_decision_that_has_ended_forbids_nothing_and_the_verb_says_so(repo, ending):
    repo.write("a.py", "datetime.now()\n")
    decision_id = forbidding(repo, "--file", "a.py")["decision_id"]
    call = ending[0], decision_id, *ending[1:], "--rationale", "One shop is left"
    assert f"Rule ended: {NAIVE}" in repo.run(*call, "--dry-run").stdout
    reply = repo.ok(*call)
    assert reply.get("decisions", [reply])[0]["ended_rules"] == [NAIVE]
    assert violations(repo) == []
    assert [d["forbid"] for d in repo.ok("list", "--current")["decisions"] if d["forbid"]] == []


@pytest.mark.usefixtures("either_layout")
@pytest.mark.parametrize("linked", [False, True])
def test_a_successor_keeps_the_files_and_the_rules_until_they_are_dropped(repo, linked):
    for name in ("a.py", "b.py"):
        repo.write(name, "datetime.now()\n")
    old = forbidding(repo, "--file", "a.py", "--mission", "checkout")["decision_id"]
    how = ("--with", repo.recorded("Use ISO 8601")) if linked else ("--final-answer", "Use ISO 8601")
    call = "supersede", old, *how, "--rationale", "Say the format"

    new = repo.ok(*call)
    assert (new["kept_rules"], new["files"], violations(repo)) == ([NAIVE], ["a.py"], [("a.py", 1)])

    repo.ok("amend", new["decision_id"], "--drop-forbid", NAIVE)
    assert (repo.ok(*call)["forbid"], violations(repo)) == ([], [])


def test_a_rule_for_the_whole_repository_is_not_narrowed_or_made_in_silence(repo):
    repo.write("core/a.py", "pass\n")
    everywhere = forbidding(repo)["decision_id"]
    other = repo.recorded("Keep the core small", "--file", "core")
    linked = repo.ok("supersede", everywhere, "--with", other, "--rationale", "One rule")
    assert linked["files"] == ["core", "."]
    assert "now only to core" in repo.ok("amend", other, "--drop-file", ".")["warnings"][0]

    assert (
        "whole repository"
        in repo.fails("DECISION_INVALID_INPUT", "amend", other, "--drop-file", "core")["error"]
    )
    assert repo.ok("amend", other, "--drop-file", "core", "--drop-forbid", NAIVE)["files"] == []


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


@pytest.mark.parametrize(
    "pattern", ["now(", "(?<!utc)now", r"(a)\1", "", r"except:\n\s*pass", "a\nb", r"a\r", "$HOME", "x^2"]
)
def test_a_pattern_that_cannot_be_used_is_refused(repo, pattern):
    error = repo.fails("DECISION_INVALID_INPUT", "record", "UTC", "--rationale", "Zones", "--forbid", pattern)
    assert "forbid" in error["error"]


def test_a_bad_pattern_in_a_clone_fails_the_gate_and_its_fix_works(repo):
    made = forbidding(repo)
    path = (repo.root / made["path"]).with_suffix(".json")
    repo.edit_json(path, lambda stored: stored.update(forbid=[*stored["forbid"], "-(oops"]))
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


@pytest.mark.parametrize(
    "pattern", [r"a\nb|c", r"a\n?", r"\$HOME", "[$]HOME", "a$", "^a", r"[^\n]+", r"\b^a", r"\\r"]
)
def test_a_pattern_that_can_match_within_a_line_is_taken(repo, pattern):
    assert forbidding(repo, pattern=pattern)["forbid"] == [pattern]


@pytest.mark.parametrize("named", ["src/pay/clock.py", "src/pay", "src/pay/*.py"])
@pytest.mark.parametrize("steps", ["apart", "together", "uncommitted"])
def test_a_renamed_file_stays_guarded_when_another_takes_its_name(repo, named, steps):
    body = "".join(f"line {n}\n" for n in range(20))
    repo.write("src/pay/clock.py", body)
    repo.write("src/pay/fees.py", "FEE = 1\n")
    forbidding(repo, "--file", named)
    repo.commit()
    repo.git("mv", "src/pay", "src/billing")
    if steps == "apart":
        repo.commit()
    repo.write("src/pay/clock.py", "from billing.clock import *\n")
    if steps != "uncommitted":
        repo.commit()
    repo.write("src/billing/clock.py", f"{body}datetime.now()\n")
    assert violations(repo) == violations(repo, "--changed", "HEAD") == [("src/billing/clock.py", 21)]


def test_a_rule_follows_no_copy_no_older_rename_and_no_folder_that_its_files_joined(repo):
    for name in ("a.py", "old/b.py", "lib/c.py"):
        repo.write(name, "".join(f"{name} {n}\n" for n in range(20)) + "datetime.now()\n")
    repo.commit()
    repo.git("mv", "a.py", "earlier.py")
    repo.write("a.py", text := "".join(f"new {n}\n" for n in range(20)))
    repo.commit()
    forbidding(repo, "--file", "a.py", "--file", "old")
    repo.commit()
    repo.write("copy.py", f"{text}datetime.now()\n")
    repo.write("a.py", f"{text}more\n")
    repo.git("mv", "old/b.py", "lib/b.py")
    repo.commit()
    assert violations(repo) == [("lib/b.py", 21)]


@pytest.mark.parametrize(
    "named", ["app/[user]/page.tsx", "app/[user]", "app/[user]/*.tsx", "app/[user]/*.{ts,tsx}"]
)
def test_a_path_that_exists_is_that_path_brackets_and_all(repo, named):
    for folder in ("[user]", "u"):
        repo.write(f"app/{folder}/page.tsx", "datetime.now()\n")
    assert forbidding(repo, "--file", named)["warnings"] == []
    assert violations(repo) == [("app/[user]/page.tsx", 1)]
    assert [repo.ok("why", f"app/{each}/page.tsx")["count"] for each in ("[user]", "u")] == [1, 0]
    assert repo.listed("--file", "app/u/page.tsx") == []


def test_braces_give_alternatives_and_brackets_that_name_nothing_a_class(repo):
    for name in ("src/a.ts", "src/b/c.tsx", "lib/x/d.js", "src/e.py", "f.c", "g.o"):
        repo.write(name, "datetime.now()\n")
    forbidding(repo, "--file", "{src,lib/x}/**/*.{ts{,x},js}", "--file", "*.[ch]")
    assert {path for path, _ in violations(repo)} == {"src/a.ts", "src/b/c.tsx", "lib/x/d.js", "f.c"}
    assert repo.ok("why", "lib/x/d.js")["count"] == 1


def test_a_rule_whose_files_have_all_gone_is_a_warning_but_a_planned_one_is_not(repo):
    repo.write("app/[id].py", "pass\n")
    repo.write("app/i.py", "datetime.now()\n")
    forbidding(repo, "--file", "app/[id].py", "--file", "planned.py")
    repo.recorded("Plan ahead", "--file", "later.py", "--forbid", "x")
    repo.commit()
    repo.git("rm", "--", ":(literal)app/[id].py")
    assert repo.kinds() == repo.kinds("--changed", "HEAD") == ["RULE_WITHOUT_EFFECT"]
    repo.commit()
    assert (repo.report()["status"], repo.kinds("--changed", "HEAD")) == ("clean", [])


def test_what_init_wrote_breaks_no_rule_until_someone_edits_it(empty):
    agents = [f"--agent={name}" for name in ("claude", "codex", "cursor", "gemini", "opencode", "copilot")]
    empty.write("AGENTS.md", "Our own words\n")
    empty.run("init", *agents, "--ci", "github")
    empty.recorded("Write nothing", "--forbid", r"\S")
    empty.commit()
    assert violations(empty) == [("AGENTS.md", 1)]

    skill, settings = ".claude/skills/decisions/SKILL.md", ".claude/settings.json"
    empty.write(skill, (empty.root / skill).read_text() + "More.\n")
    empty.edit_json(empty.root / settings, lambda stored: stored.update(model="x"))
    assert {path for path, _ in violations(empty)} == {"AGENTS.md", skill, settings}


def test_the_start_and_the_end_of_the_text_are_those_of_each_line(repo):
    repo.write("a.py", "x\nimport y\nz\n")
    forbidding(repo, "--file", "a.py", pattern=r"\Aimport y\z")
    assert violations(repo) == [("a.py", 2)]
