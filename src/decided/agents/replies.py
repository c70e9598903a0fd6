"""What `init` and `doctor` return. The attributes are the keys of the JSON replies."""

from msgspec import Struct, field

from decided.ledger.replies import FileNote


class InitReply(Struct, frozen=True):
    """The reply of `init`. `ignored` holds those of its files that git ignores."""

    dry_run: bool
    changed: bool
    changes: list[FileNote]
    left_alone: list[FileNote]
    ignored: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


class Problem(Struct, frozen=True):
    """Something wrong with a clone's set-up, and the command or the step that mends it."""

    detail: str
    fix: str


class Checkup(Struct, frozen=True):
    """The reply of `doctor`."""

    problems: list[Problem]
