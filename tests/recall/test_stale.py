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


def test_dropping_the_last_file_does_not_widen_a_pattern_to_every_file(repo):
    decision_id = repo.recorded("Use UTC", "--file", "gone.py", "--forbid", "now")
    assert mended(repo) == ["files_gone"]
    assert repo.ok("show", decision_id)["forbid"] == []


@pytest.mark.parametrize(("days", "kinds"), [(89, []), (91, ["old_deferral"])])
def test_a_deferral_goes_stale_after_90_days(repo, days, kinds):
    at = (datetime.now(UTC) - timedelta(days=days)).isoformat()
    repo.dated(a=at)
    repo.edit_json(repo.index, lambda index: index["entries"][0].update(status="deferred", resolved_at=at))
    assert mended(repo) == kinds


@pytest.mark.parametrize(
    ("said", "is_stale"),
    [
        ("SUPERSEDES {}. Use SQLite", True),
        ("SQLite (this replaces the earlier decision `DM-{}`)", True),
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
