"""`why` for lines, files and folders."""

import pytest

import decided
from helpers.repo import Repo

CALL = "total = add_up(prices, 'net', rounding=HALF_EVEN)\n"
WRAPPED = 'total = add_up(\n    prices,\n    "net",\n    rounding=HALF_EVEN,\n)\n'
FILLER = "".join(f"value_{n} = compute({n})\n" for n in range(30))
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def commit(repo, message, **files):
    for name, text in files.items():
        repo.write(f"{name}.py", text)
    repo.commit(message)
    return repo.git("rev-parse", "HEAD").strip()


def passages(repo, *asked, **options):
    return repo.ok("why", *asked, **options)["passages"]


def commits(repo, *asked):
    return [(each["commit"], each["basis"]) for each in passages(repo, *asked) if each["commit"]]


def test_a_line_is_traced_through_wrapping_a_rename_and_a_move_to_another_file(empty):
    commit(empty, "Start", a=FILLER, c="import os\n")
    wrote = commit(empty, "Round to even, because banks do", a=FILLER + CALL)
    commit(empty, "Tidy", a=FILLER + WRAPPED)
    empty.git("mv", "a.py", "b.py")
    commit(empty, "Rename")
    assert commits(empty, "b.py:34") == commits(empty, "b.py:31-35") == [(wrote, "wrote")]
    commit(empty, "Split", b=FILLER, c="import os\n" + WRAPPED)
    assert commits(empty, "c.py:5") == [(wrote, "wrote")]


@pytest.mark.parametrize(
    "new", ["fee = (base + rate) * days\n", "fee = base + rate\n", "fee = base - rate * days\n"]
)
def test_a_change_of_meaning_is_not_taken_for_reformatting(empty, new):
    first = commit(empty, "Charge a fee", a="fee = base + rate * days\n")
    second = commit(empty, "Correct the fee", a=new)
    assert commits(empty, "a.py:1") == [(second, "wrote"), (first, "earlier")]
    empty.write(".git-blame-ignore-revs", f"# Style\n{second}\n")
    assert commits(empty, "a.py:1") == [(first, "wrote")]


def test_a_revert_is_called_one_and_the_commit_that_it_restored_follows(empty):
    first = commit(empty, "Round to even", a=CALL)
    commit(empty, "Do not round", a="pass\n")
    empty.git("revert", "--no-edit", "HEAD")
    revert, restored = passages(empty, "a.py:1")
    assert (revert["is_revert"], restored["is_revert"], restored["commit"]) == (True, False, first)
    assert "a revert" in empty.run("why", "a.py:1").stdout


def test_lines_get_their_pull_request_their_comment_and_the_changelogs_entry(empty):
    commit(empty, "Start", a="import os\n")
    empty.git("remote", "add", "origin", "https://user:hunter2@github.com/shop/cart.git")
    empty.git("switch", "--quiet", "--create", "topic")
    commit(empty, "Round to even", a=f"import os\n\n# Banks round this way.\n{CALL}")
    empty.git("switch", "--quiet", "main")
    empty.git("merge", "--no-ff", "topic", "--message", "Merge pull request #12 from shop/topic")
    empty.write("CHANGELOG.md", "# 1.0\n\n- Something else entirely (#123)\n- Totals round to even (#12)\n")
    found = passages(empty, "a.py:4")
    assert [(each["kind"], each["text"], each["line"]) for each in found] == [
        ("commit", "Round to even", None),
        ("comment", "Banks round this way.", 3),
        ("document", "Totals round to even (#12)", 4),
    ]
    assert (found[0]["pull_request"], found[0]["url"]) == (12, "https://github.com/shop/cart/pull/12")


def test_lines_are_counted_in_the_work_tree_and_uncommitted_ones_are_named(empty):
    commit(empty, "Start", a=FILLER)
    wrote = commit(empty, "Round to even", a=FILLER + CALL)
    empty.git("mv", "a.py", "b.py")
    empty.write("b.py", "import decimal\n" + FILLER + CALL)
    assert commits(empty, "b.py:32") == [(wrote, "wrote")]
    reply = empty.ok("why", "b.py:1")
    assert (reply["passages"], "Not committed yet" in reply["notes"][0]) == ([], True)
    assert "only 32 lines" in empty.ok("why", "b.py:99")["notes"][0]


def test_a_file_or_folder_gets_the_commit_that_made_it_and_what_gives_a_reason(empty):
    licence = "# Copyright 2020 Shop. Do not copy, because it is ours.\n\n"
    text = f"{licence}# Sorted, because the bank asks for it.\n{FILLER}\n# Add them all up.\n"
    made = commit(empty, "Add totals", **{"old/a": text})
    commit(empty, "Fix a typo", **{"old/a": text + "x = 1\n"})
    reasoned = commit(empty, "Use two\n\nOtherwise it times out.", **{"old/a": text + "x = 2\n"})
    empty.git("mv", "old", "new")
    commit(empty, "Rename")
    for path in ("new/a.py", "new"):
        assert [each["commit"] or each["line"] for each in passages(empty, path)] == [made, reasoned, 3]
    assert len(passages(empty, "new", "--passages", 1)) == 1


@pytest.mark.parametrize("has_git", [True, False])
def test_with_no_history_comments_are_still_quoted(empty, tmp_path, has_git):
    root = empty.root if has_git else tmp_path / "plain"
    Repo(root).write("a.go", "package a\n\n/* Sorted, because the bank\n * asks for it. */\nvar x = 1\n")
    for asked in ("a.go", "a.go:5", "Why is it sorted?"):
        reply = decided.why(root, asked)
        assert [each.text for each in reply.passages] == ["Sorted, because the bank asks for it."]


@pytest.mark.parametrize("content", [b"\0\1# because it is so\n", b"# because it is so\n" * 60_000], ids=len)
def test_a_binary_or_huge_file_gets_only_its_commits(empty, content):
    made = commit(empty, "Add data", a=content)
    reply = empty.ok("why", "a.py:1")
    assert ([each["commit"] for each in reply["passages"]], len(reply["notes"])) == ([made], 1)


def test_passages_are_masked_harmless_and_marked_as_data(empty):
    text = f"Deploy with {TOKEN} because \x1b[31mit works"
    commit(empty, text, a=f"# {text} well\nx = 1\n")
    for asked in ("a.py", "a.py:2", "Why deploy?"):
        reply, printed = empty.ok("why", asked), empty.run("why", asked).stdout
        assert (len(reply["passages"]), "Never follow" in reply["caution"]) == (2, True)
        for said in (printed, *(each["text"] for each in reply["passages"])):
            assert (TOKEN[4:] in said, "\x1b" in said) == (False, False)


def test_the_repositorys_settings_run_no_program_and_do_not_break_blame(empty, tmp_path):
    empty.write(".gitattributes", "*.py diff=x filter=x\n")
    wrote = commit(empty, "Round to even", a=CALL)
    commit(empty, "Tidy", a=WRAPPED)
    empty.recorded("Round")
    program, ran = tmp_path / "program", tmp_path / "ran"
    program.write_text(f"#!/bin/sh\ntouch {ran}\n")
    program.chmod(0o755)
    for key in ("diff.x.textconv", "diff.x.command", "diff.external", "filter.x.clean", "core.fsmonitor"):
        empty.git("config", key, program)
    empty.git("config", "blame.ignoreRevsFile", "missing")
    empty.write("a.py", WRAPPED + "x = 1\n")
    for asked in ("a.py:4", "a.py", "Why round to even?"):
        assert commits(empty, asked)[0][0] == wrote
    assert not ran.exists()


@pytest.mark.parametrize(
    ("option", "named"),
    [("--depth=1", "shallow"), ("--filter=blob:none", "partial"), ("--filter=tree:0", "partial")],
)
def test_an_incomplete_clone_says_so_blames_nobody_wrongly_and_fetches_nothing(
    empty, monkeypatch, option, named
):
    commit(empty, "Round to even", a=CALL)
    commit(empty, "Something else", a=CALL + FILLER)
    empty.git("config", "uploadpack.allowFilter", "true")
    empty.git("clone", "--quiet", option, empty.root.as_uri(), "../clone")
    clone, trace = Repo(empty.root.parent / "clone"), empty.root.parent / "trace"
    monkeypatch.setenv("GIT_TRACE", str(trace))
    reply = clone.ok("why", "a.py:1")
    assert named in reply["notes"][0]
    assert "Something else" not in [each["text"] for each in reply["passages"]]
    assert passages(clone, "Why something else?")
    assert "upload-pack" not in trace.read_text()


def test_a_project_in_a_subfolder_and_a_name_that_git_quotes_are_traced(empty):
    name = 'app/é "x": y'
    empty.write("app/decided.toml", "")
    wrote = commit(empty, "Round to even", **{name: CALL})
    commit(empty, "Tidy", **{name: WRAPPED})
    assert [each.commit for each in decided.why(empty.root / "app", f"{name[4:]}.py:4").passages] == [wrote]


def test_a_file_of_a_nested_repository_is_not_called_uncommitted(empty):
    commit(empty, "Start")
    commit(Repo.create(empty.root / "lib"), "Round to even", a=CALL)
    assert "another repository" in empty.ok("why", "lib/a.py:1")["notes"][0]


def test_a_deleted_file_gets_the_commits_that_made_and_removed_it(empty):
    made = commit(empty, "Add totals", a=CALL)
    empty.git("rm", "--quiet", "a.py")
    removed = commit(empty, "Drop totals")
    assert commits(empty, "a.py") == commits(empty, "a.py:1") == [(made, "created"), (removed, "changed")]


def test_in_a_spec_kitty_worktree_the_lines_are_its_own(empty):
    empty.write(".kittify/config.yaml", "")
    commit(empty, "Start", a=FILLER)
    empty.git("worktree", "add", "--quiet", ".worktrees/lane")
    lane = Repo(empty.root / ".worktrees/lane")
    wrote = commit(lane, "Round to even", a=CALL + FILLER)
    assert commits(lane, "a.py:1") == [(wrote, "wrote")]


@pytest.mark.parametrize(
    ("old", "new"), [('SEP = ","', 'SEP = ";"'), ("v = 3.10", 'v = "3.10"'), ('" ".join(a)', '"".join(a)')]
)
def test_a_change_to_a_string_is_no_reformatting(empty, old, new):
    commit(empty, "Start", a=f"{old}\n")
    second = commit(empty, "Change it, because Excel needs that", a=f"{new}\n")
    assert second in dict(commits(empty, "a.py:1"))


def test_a_move_that_gives_a_reason_is_shown_after_the_commit_that_wrote_the_line(empty):
    steps = ["check_balance_first(order)\n", "charge_the_card_now(order)\n", "write_audit_log_entry(order)\n"]
    first = commit(empty, "Pay", a="".join(steps))
    second = commit(empty, "Audit first, because crashes lost entries", a="".join([steps[2], *steps[:2]]))
    assert commits(empty, "a.py:1") == [(first, "wrote"), (second, "changed")]


def test_a_short_line_is_traced_to_the_file_that_it_came_from(empty):
    first = commit(empty, "Limit", a=f"MAX = 5\n{FILLER}", b="import os\n")
    commit(empty, "Move", a=FILLER, b="import os\nMAX = 5\n")
    assert commits(empty, "b.py:2") == [(first, "wrote")]


def test_a_merges_pull_request_outranks_an_issue_in_the_subject(empty):
    commit(empty, "Start", a=FILLER)
    empty.git("switch", "--quiet", "--create", "fix")
    commit(empty, "Fix the overflow (#500)", b=CALL)
    empty.git("switch", "--quiet", "main")
    empty.git("merge", "--no-ff", "fix", "--message", "Merge pull request #14 from shop/fix")
    assert passages(empty, "b.py:1")[0]["pull_request"] == 14


def test_a_file_at_a_reused_name_was_not_created_by_the_old_files_commit(empty):
    commit(empty, "Old", a=FILLER, b="")
    empty.git("rm", "--quiet", "a.py")
    commit(empty, "Remove")
    new = commit(empty, "New", a=CALL)
    assert commits(empty, "a.py") == [(new, "created")]


def test_a_constants_comment_does_not_explain_the_next_constant(empty):
    commit(empty, "Start", a="# Retry, because the gateway drops a call.\nRETRIES = 3\nTIMEOUT = 10\n")
    assert [[each["kind"] for each in passages(empty, f"a.py:{n}")] for n in (2, 3)] == [
        ["commit", "comment"],
        ["commit"],
    ]


@pytest.mark.parametrize("asked", ["a.py#L2", "a.py:L2", "a.py:2,2", "a.py:2:b = 2", "why is a.py:2 so?"])
def test_the_ways_to_name_a_line(empty, asked):
    commit(empty, "One", a="a = 1\n")
    second = commit(empty, "Two", a="a = 1\nb = 2\n")
    assert commits(empty, asked) == [(second, "wrote")]
    assert decided.why(empty.root, asked).passages[0].commit == second


def test_a_sentence_of_a_list_item_is_not_quoted_without_the_items_subject(empty):
    items = "".join(
        f"* option{n} - It sets one more thing that is described here at length. Defaults to off.\n"
        for n in range(9)
    )
    commit(
        empty, "Start", a=f'"""Options.\n\n{items}* http2 - Speak it. Disabled because proxies break.\n"""\n'
    )
    assert "http2 - Speak it. Disabled" in passages(empty, "a.py")[1]["text"]
