"""Damaged ledger files: the error that `repair` can mend, and the checks that raise it.

A call whose result a damaged mission could have changed either fails with that mission's error, or names the
mission under `unreadable` in its reply. It never says that something does not exist when it could not look.
"""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from decided.core.errors import DecisionError
from decided.ledger.replies import Unreadable
from decided.support import files

_RUN_REPAIR = "Run `decided repair`, which keeps a copy of whatever it replaces."


class Damage(dict[str, DecisionError]):
    """The missions that a call could not read, by their paths from the root."""

    def refuse(self) -> None:
        """Raise the first damaged mission's error, if there is one."""
        for error in self.values():
            raise error

    def named(self, project: str | None = None) -> list[Unreadable]:
        """List the damaged missions for a reply's `unreadable` field."""
        return [Unreadable(path, self[path].message, project) for path in sorted(self)]


class RepairableError(DecisionError):
    """A `LEDGER_UNREADABLE` error that `repair` mends. Any other needs a person, or a newer release."""


def repairable(root: Path, path: Path, cause: str, line: int | None = None) -> RepairableError:
    return RepairableError(*files.unreadable(root, path, cause, _RUN_REPAIR, line).args)


def parse_json(root: Path, path: Path, data: bytes, kind: Any) -> Any:
    """Decode a ledger file as `kind`, or raise `RepairableError`."""
    try:
        return files.parse_json(root, path, data, kind, _RUN_REPAIR)
    except DecisionError as error:
        raise RepairableError(*error.args) from None


def check_no_repeated_key(root: Path, path: Path, data: bytes) -> None:
    """Raise if a JSON object has the same key twice.

    Deleting a conflict's markers often leaves valid JSON in which one object has both sides' keys. A decoder
    would keep the last value of each key, and so make one decision out of two.
    """

    def check(pairs: list[tuple[str, object]]) -> None:
        if len(dict(pairs)) < len(pairs):
            raise repairable(root, path, "it repeats keys, as when both sides of a conflict are kept")

    with suppress(ValueError, RecursionError):
        json.loads(data, object_pairs_hook=check, parse_int=len)
