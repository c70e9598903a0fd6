"""What `review` finds stale, and that each command mends it."""

import shlex
from datetime import UTC, datetime, timedelta

import pytest

CODE = "".join(f"value_{n} = compute({n})\n" for n in range(30))


def mended(repo):
    """The kinds that were stale. Afterwards none is."""
    before = repo.snapshot()
    stale = repo.ok("review")["stale"]
    assert repo.snapshot() == before
    for each in stale:
        assert each["fix"] in repo.run("review").stdout
        repo.ok(*shlex.split(each["fix"])[1:])
    assert repo.ok("review")["stale"] == []
    return [each["kind"] for each in stale]


def test_files_that_are_gone_are_dropped_and_renamed_ones_followed(repo):
    for name in ("a", "b", "kept", "pay/c"):
        repo.write(f"src/{name}.py", CODE.replace("value", name))
    files = (f"--file=src/{name}" for name in ("a.py", "b.py", "k*.py", "pay/**/*.py"))
    decision_id = repo.recorded("Try three times", *files)
    for change in (
        ("rm", "src/a.py"),
        ("mv", "src/b.py", "b.py"),
        ("mv", "b.py", "z.py"),
        ("mv", "src/pay", "pay"),
    ):
        repo.commit()
        repo.git(*change)
    assert mended(repo) == ["files_gone"]
    assert repo.ok("show", decision_id)["files"] == ["src/k*.py", "z.py", "pay/**/*.py"]


def only_shown(repo):
    """The kinds that are stale, none of whose commands changes anything."""
    before, stale = repo.snapshot(), repo.ok("review")["stale"]
    for each in stale:
        assert repo.sh(each["fix"]).returncode == 0
    assert repo.snapshot() == before
    return [each["kind"] for each in stale]


def test_files_that_are_not_written_yet_are_planned(repo, monkeypatch):
    repo.write("billing/old.py", CODE)
    with monkeypatch.context() as past:
        past.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")
        repo.commit()
        repo.git("rm", "billing/old.py")
        repo.commit()
    repo.recorded("Keep apart", "--file=billing/", "--file=new.py", "--file=*.rs", "--forbid=views")
    assert mended(repo) == []
    repo.commit()
    assert mended(repo) == []


@pytest.mark.parametrize(
    "change",
    ["git rm -r pay", "git mv pay/* lib/", "mkdir x y; git mv pay/a.py x/; git mv pay/b.py y/"],
    ids=["deleted", "joined", "split"],
)
def test_no_fix_ends_widens_or_narrows_a_rule(repo, change):
    for name in ("pay/a", "pay/b", "lib/c"):
        repo.write(f"{name}.py", CODE.replace("value", name))
    repo.recorded("Use UTC", "--file", "pay", "--forbid", "now")
    repo.commit()
    repo.sh(f"{change}; rmdir pay")
    repo.commit()
    assert only_shown(repo) == ["files_gone"]


@pytest.mark.parametrize(("old", "new"), [("pay", "src/pay $(x)"), ("pay/a.py", "src/b.py")])
def test_a_rule_follows_a_rename_even_from_a_subfolder(repo, old, new):
    repo.write("pay/a.py", CODE)
    repo.write("src/src/other.py", "")
    decision_id = repo.recorded("Use UTC", "--file", old, "--forbid", "now")
    repo.commit()
    repo.git("mv", old, new)
    [stale] = repo.ok("review", cwd=repo.root / "src")["stale"]
    repo.sh(f"cd src; {stale['fix']}")
    shown = repo.ok("show", decision_id)
    assert (shown["files"], shown["forbid"]) == ([new], ["now"])


@pytest.mark.parametrize("change", ["mv a.py b.py", "git mv a.py 'b&c.py'", "git mv a.py 'b\nc.py'"])
def test_half_a_move_and_a_name_that_a_shell_could_misread_are_only_shown(repo, change):
    repo.write("a.py", CODE)
    repo.recorded("Use UTC", "--file", "a.py")
    repo.commit()
    repo.sh(change)
    assert only_shown(repo) == ["files_gone"]


@pytest.mark.parametrize(("days", "kinds"), [(89, []), (91, ["old_deferral"])])
def test_a_deferral_goes_stale_after_90_days_unless_it_is_due_later(repo, days, kinds):
    at = (datetime.now(UTC) - timedelta(days=days)).isoformat()
    repo.dated(a=at)
    repo.edit_json(repo.index, lambda index: index["entries"][0].update(status="deferred", resolved_at=at))
    assert only_shown(repo) == kinds
    repo.ok("amend", repo.ok("list")["decisions"][0]["decision_id"], "--due", "2999-01-01")
    assert only_shown(repo) == []


def test_a_replacement_that_would_end_a_rule_is_only_shown(repo):
    repo.recorded(f"Replaces {repo.recorded('Use UTC', '--forbid', 'now')}")
    assert only_shown(repo) == ["unlinked_replacement"]


def test_a_replacement_that_is_denied_doubted_or_asked_about_is_none(repo):
    old = repo.answered()
    verbs = (
        "doesn't replace|doesn\u2019t replace|doesnt replace|cannot replace|never replaces|"
        "no longer replaces|"
        "does not\nreplace|does not, however, replace|in no way replaces|neither extends nor replaces|"
        "adds to it rather than replacing|works without replacing|might replace|will replace|partly replaces|"
        "isn't superseded by|fails to replace|would extend and replace"
    )
    sentences = (
        "If load grows, this replaces {}|It replaces {}, unless that is slow|Replace {}?|Does it replace {}|"
        "Nothing replaces {}|Rejected: replacing {}|It replaces {} for tests|It replaces {}'s retries|"
        "I doubt it replaces {}|ADR 7 replaces {}|It replaces {}, but only in tests|Replaces {}: no|"
        "Replacing {}, we felt, was wrong|We ruled out one thing: replacing {}|"
        "Non-goals:\n\n- Replace {}|We don't think, though, it replaces {}"
    )
    for said in (*(f"It {verb} {{}}" for verb in verbs.split("|")), *sentences.split("|")):
        repo.recorded(said.format(old))
    assert [each["decision"]["title"] for each in repo.ok("review")["stale"]] == []


@pytest.mark.parametrize(
    ("said", "is_stale"),
    [
        ("SUPERSEDES {}. Use SQLite", True),
        ("SQLite (this replaces the earlier decision `DM-{}`)", True),
        ("PostgreSQL is not needed, so this replaces {}", True),
        ("Simpler. It replaces {} because we do not need a server", True),
        ("Supersedes {} because that does not scale", True),
        ("SQLite, overriding {}", True),
        ("SQLite for tests; does not replace {}", False),
        ("SQLite for tests, as in {}", False),
    ],
)
def test_a_replacement_that_is_only_prose_is_linked(repo, said, is_stale):
    old = repo.answered()
    new = repo.recorded(said.format(old), "--mission", "general")
    assert mended(repo) == ["unlinked_replacement"] * is_stale
    assert repo.ok("show", old)["superseded_by"] == (new if is_stale else None)
