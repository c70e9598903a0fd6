"""Telling a path from a question, and the decisions that come before the passages."""

import os
from pathlib import Path

import pytest

import decided


def on_a_terminal(repo, *arguments):
    ours, theirs = pytest.importorskip("pty").openpty()
    repo.spawn(*arguments, stdout=theirs, capture_output=False)
    said = os.read(ours, 10_000).decode()
    for each in (ours, theirs):
        os.close(each)
    return said


@pytest.mark.parametrize(
    ("arguments", "is_question"),
    [
        *(
            (each, False)
            for each in (["src"], ["src", "Makefile"], ["my notes"], ["at 10:30"], ["my notes:1"])
        ),
        *((each, False) for each in (["new.py"], ["src/new"], ["src/new file.md"], ["new.py", "Dockerfile"])),
        *((each, False) for each in (["src/a.py:1-2"], ["src/a.py:1:5:"], ["*.py"], [Path("planned")])),
        *((each, True) for each in (["retries"], ["src", "layout"], ["is", "src/a.py", "slow"], ["HTTP/2?"])),
        *((each, True) for each in (["do we need src/a.py"], ["run at 10:45"], ["src/a.py", "slow?"])),
    ],
    ids=str,
)
def test_arguments_are_paths_if_they_exist_or_are_written_as_paths(empty, arguments, is_question):
    for name in ("src/a.py", "Makefile", "my notes", "at 10:30"):
        empty.write(name, "x = 1\ny = 2\n")
    reply = decided.why(empty.root, arguments)
    assert reply.question == (" ".join(arguments) if is_question else None)


def test_in_a_subfolder_a_path_starts_there_and_a_question_stays_as_typed(empty):
    folder = empty.write("src/a.py", "x = 1\n").parent
    empty.write("top.py", "x = 1\n")
    wanted = empty.recorded("Keep it small", "--file", "src/a.py", "--file", "top.py")
    for path in ("a.py:1", "top.py:1"):
        assert empty.ok("why", path, cwd=folder)["decisions"][0]["decision_id"] == wanted
    reply = empty.ok("why", "keep", "it", "small", cwd=folder)
    assert (reply["question"], reply["decisions"][0]["decision_id"]) == ("keep it small", wanted)


def test_a_path_that_does_not_exist_gets_a_word_the_nearest_path_and_its_decisions(empty):
    empty.write("src/clock.py", "")
    wanted = empty.recorded("Use UTC", "--file", "src/*.py", "--file", "Dockerfile")
    for path, note in (
        ("src/clocks.py", "'src/clock.py'"),
        ("src/zone.py", "'src'"),
        ("Dockerfile", "not exist"),
    ):
        said = empty.run("why", path).output
        assert ("does not exist" in said, note in said, wanted in said) == (True, True, True)


@pytest.mark.parametrize("asked", ["a.py:0", "a.py:5-2", " ", "../a.py"])
def test_what_names_nothing_is_refused(empty, asked):
    assert empty.run("why", asked).exit_code == 1


def test_decisions_come_with_their_reasons_and_rules_for_all_files_come_last(empty):
    empty.write("a.py", "x = 1\n")
    empty.commit()
    own, rule = (
        empty.recorded("Use UTC", "--file", "a.py"),
        empty.recorded("No padding", "--forbid", "leftpad"),
    )
    empty.recorded("No eval", "--forbid", "eval", "--file", "b.py")
    assert [each["decision_id"] for each in empty.ok("why", "a.py:1")["decisions"]] == [own, rule]
    assert empty.run("why", "a.py").stdout.split("\n")[0].split("\t")[4:7] == [
        "Use UTC",
        "Use UTC",
        "It is simple",
    ]
    said = on_a_terminal(empty, "why", "a.py")
    assert (said.count("Use UTC"), "Because: It is simple" in said, "in every file" in said) == (
        1,
        True,
        True,
    )
    empty.commit()
    empty.write("a.py", "x = 2\n")
    assert [each["decision"]["decision_id"] for each in empty.ok("diff", "HEAD")["touched"]] == [own]
