"""Bad files give an error of ours, and never a crash."""

import random
import re

import pytest

from helpers.fuzzing import TARGETS, run

pytestmark = pytest.mark.slow

ROUNDS = 25
ODD = [
    b"null",
    b"[]",
    b"{}",
    b'""',
    b"1e999",
    b"-1",
    b"true",
    b'"\\ud800"',
    b'"\\u0000"',
    b"\xff",
    b"\0",
    b"\r",
    b"\n",
]
ODD += [
    b'"0001-01-01T00:00:00+23:59"',
    b'"9999-12-31T23:59:59-23:59"',
    b"[" * 3000,
    b"9" * 5000,
    b"=======\n",
]


def mutated(rng, data):
    """Values, words and lines are replaced, repeated or dropped, so that most of the form survives."""
    for _ in range(rng.choice([1, 1, 2, 4])):
        pattern = rng.choice(
            [rb'"[^"\n]*"|null|false|\[\]', rb'(?<=: )"[^"\n]*"', rb"\w+", rb".*\n", rb"(?s)."]
        )
        if spans := [found.span() for found in re.finditer(pattern, data)]:
            (start, end), other = rng.choice(spans), data[slice(*rng.choice(spans))]
            data = (
                data[:start]
                + rng.choice([rng.choice(ODD), other, other, data[start:end] * 2, b""])
                + data[end:]
            )
    return data


@pytest.mark.parametrize("name", TARGETS)
def test_seeded_mutations_crash_nothing(name, tmp_path):
    rng = random.Random(name)
    for _ in range(ROUNDS):
        run(name, tmp_path / "repository", mutated(rng, rng.choice(TARGETS[name][1])))


def test_a_number_of_thousands_of_digits_is_reported(repo):
    decision_id = repo.ask()
    for path, key in ((repo.index, '"question"'), (repo.log, '"payload"')):
        path.write_text(path.read_text().replace(key, f'"long": {"9" * 5000}, {key}'))
    assert repo.kinds("--strict").count("LEDGER_UNREADABLE") == 2
    assert (
        "too long" in repo.fails("LEDGER_UNREADABLE", "resolve", decision_id, "--final-answer", "A")["error"]
    )
