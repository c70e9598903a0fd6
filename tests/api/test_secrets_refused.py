"""No verb writes a sure secret, and a ledger that already holds one stays usable."""

import json

import msgspec
import pytest

import decided
from decided.api.verbs import VERBS

BODY = "q7Rk2Vm9Zt4Lw8Bn" * 2 + "c5Hd"
TOKEN = "ghp_" + BODY
ANSWERS = ".kittify/charter/interview/answers.yaml"


def shows_it(text):
    return BODY[:8].lower() in text.lower()


def refused(repo, *args, **options):
    error = repo.fails("DECISION_INVALID_INPUT", *args, **options)
    assert error["details"]["kind"] == "a GitHub token"
    assert not shows_it(json.dumps(error))
    return error


def leak(repo):
    """Put the token wherever the ledger says LEAKED, as if an earlier release had stored it."""
    for path in repo.root.rglob("*"):
        if path.is_file() and ".git" not in path.parts:
            path.write_text(path.read_text().replace("LEAKED", TOKEN).replace("leaked", TOKEN.lower()[4:28]))


@pytest.mark.parametrize("verb", [name for name, verb in VERBS.items() if verb.effect == "decides"])
def test_every_text_of_every_verb_is_checked_before_anything_is_written(empty, verb):
    fields = msgspec.structs.fields(VERBS[verb].json_arguments(verb, {}))
    needed = {field.encode_name: "Something" for field in fields if field.required}
    texts = [field for field in fields if "str" in str(field.type) and not field.name.startswith("drop_")]
    calls = [
        {"verb": verb, **needed, field.encode_name: [TOKEN] if "list" in str(field.type) else TOKEN}
        for field in texts
    ]
    results = decided.run_batch(empty.root, calls).results
    assert [each["details"] for each in results] == [
        {"field": field.name, "kind": "a GitHub token"} for field in texts
    ]
    assert not shows_it(json.dumps(results))
    assert empty.snapshot() == {}


def test_the_error_names_the_field_the_kind_and_the_way_out(empty):
    error = refused(empty, "record", "Use the bot", "--rationale", "-", input=f"It has {TOKEN}")
    assert error["error"].startswith("rationale holds a GitHub token")
    assert "Write where it is kept" in error["error"]
    refused(empty, "mission", "new", TOKEN)
    assert empty.ok("search", TOKEN)["count"] == 0


def test_a_list_that_can_be_read_only_once_is_checked_and_kept(repo):
    assert decided.record_decision(repo.root, None, "A", rationale="B", tags=iter(["c"])).tags == ["c"]
    with pytest.raises(decided.DecisionError, match="files holds"):
        decided.record_decision(repo.root, None, "A", rationale="B", files=iter([repo.root / TOKEN]))


@pytest.mark.parametrize(
    "args",
    [
        ["record", "Use", TOKEN, "--rationale=a"],
        [TOKEN],
        [f"--{TOKEN}"],
        ["list", "--limit", TOKEN],
        ["list", "--status", f"It is {TOKEN}"],
    ],
)
def test_no_other_error_repeats_it(repo, args):
    result = repo.run(*args)
    assert result.exit_code in (1, 2)
    assert "[secret]" in result.stderr
    assert not shows_it(result.stderr)


def test_import_skips_that_record_and_says_so(empty):
    adr = "# {}\n\nStatus: accepted\n\n## Decision\n\n{}\n"
    empty.write("adr/0001-bot.md", adr.format("Use a bot", f"Deploy with {TOKEN}."))
    before = empty.snapshot()
    [problem] = empty.ok("import", "adr")["problems"]
    assert problem["detail"].startswith("Not imported: its answer holds a GitHub token")
    assert empty.snapshot() == before
    empty.write("adr/0002-utc.md", adr.format("Use UTC", "Store times in UTC."))
    assert empty.ok("import", "adr")["imported"] == 1


def test_the_charter_takes_none_from_a_file_or_a_prompt(empty):
    refused(empty, "charter", "interview", "--answers", "-", input=f"review_policy: {TOKEN}")
    path = empty.write(ANSWERS, f"answers:\n  review_policy: {TOKEN}\n")
    assert ANSWERS in refused(empty, "charter", "interview", "--defaults")["error"]
    path.unlink()
    assert "holds a GitHub token" in empty.run("charter", "interview", input=f"{TOKEN}\n").stderr
    assert not shows_it(str(empty.snapshot()))


def test_a_charter_that_holds_one_can_be_revised(empty):
    empty.ok("charter", "interview", "--defaults", "--answers", "-", input="review_policy: LEAKED")
    leak(empty)
    empty.run("charter", "interview", "--revise", "review_policy", input="One peer\n")
    assert "One peer" in (empty.root / ANSWERS).read_text()


@pytest.mark.parametrize(
    "ending", [("supersede", "--final-answer=Use the vault"), ("withdraw",), ("reopen",)]
)
def test_a_stored_secret_can_be_ended_and_is_not_written_again(repo, ending):
    old = repo.recorded("Deploy with LEAKED", "--tag=LEAKED")
    leak(repo)
    assert repo.run("repair").exit_code == 0
    assert repo.ok("amend", old, "--drop-tag", TOKEN)["tags"] == []
    count = str(repo.snapshot()).count(TOKEN)
    repo.ok(*ending, old, "--rationale", "It leaked")
    assert str(repo.snapshot()).count(TOKEN) == count


@pytest.mark.parametrize("form", ["text", "markdown", "json"])
def test_diff_masks_a_stored_secret(repo, form):
    repo.commit()
    repo.recorded("Deploy with LEAKED", "--forbid=LEAKED")
    repo.answered("x" * 220 + " LEAKED", text="Is it LEAKED?")
    repo.write("a.py", "token = 'LEAKED'\n")
    leak(repo)
    printed = repo.run("diff", "HEAD", "--format", form).stdout
    assert "secret" in printed
    assert not shows_it(printed)
