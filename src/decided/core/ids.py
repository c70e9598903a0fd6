"""Decision ids as people and agents write them."""

import re
from collections.abc import Iterable

from decided.core import limits
from decided.core.errors import invalid
from decided.core.text import one_line

ULID_CHARS = 26
WRITTEN_ID_START = "00"
"""A document's decision has an id in the form of a ULID. No ULID that was made after 2004 starts so."""


def bare(written: str) -> str:
    """The id without `DM-` or `.md` around it, in upper case."""
    return written.strip().upper().removeprefix("DM-").removesuffix(".MD")


def is_ulid(decision_id: str) -> bool:
    return re.fullmatch(r"[0-7][0-9A-HJKMNP-TV-Z]{25}", decision_id) is not None


def is_file_safe(decision_id: str) -> bool:
    """Ids become file names, so a stored one must not be able to name another folder."""
    return re.fullmatch(r"[0-9A-Za-z_-]+", decision_id) is not None


def fragment(written: object) -> str:
    """Normalise an id, or the start or end of one. Raises if it is too short or malformed."""
    part = bare(written) if isinstance(written, str) else ""
    if not limits.SHORTEST_ID_CHARS <= len(part) <= limits.KEY_CHARS or not is_file_safe(part):
        raise invalid(
            "decision_id",
            f"'{one_line(str(written), 60)}' is not a decision id. Give the id, or at least "
            f"{limits.SHORTEST_ID_CHARS} characters of its start or end; `decided list` shows them.",
        )
    return part


def matching(part: str, ids: Iterable[str]) -> list[str]:
    return [whole for whole in ids if (upper := whole.upper()).startswith(part) or upper.endswith(part)]
