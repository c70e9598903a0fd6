"""What `init` returns. The attributes are the keys of the JSON replies."""

from msgspec import Struct

from decided.ledger.replies import FileNote


class InitReply(Struct, frozen=True):
    """The reply of `init`."""

    dry_run: bool
    changed: bool
    changes: list[FileNote]
    left_alone: list[FileNote]
