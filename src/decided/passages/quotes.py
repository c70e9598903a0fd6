"""Making passages of texts: masked, cut to size, and with what is known of their commits."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from decided.core.text import printable
from decided.passages import commits, prose
from decided.passages.files import Text
from decided.recall.replies import Passage, PassageBasis
from decided.support.masking import mask_secrets

_LAST_SECOND = 253_402_300_799  # The end of the year 9999. Git allows later dates than Python does.


class Quote(NamedTuple):
    passage: Passage
    whole: str
    """The text before it was cut, with its secrets masked."""


class Found(NamedTuple):
    """A text, why it was chosen, and its pull request if that is known already."""

    text: Text
    basis: PassageBasis
    pull_request: int | None = None


def quoted(root: Path, found: Sequence[Found], asked: Collection[str] = ()) -> list[Quote]:
    """`asked` holds the words of the question, if there was one."""
    read = commits.by_id(root, [each.text.origin for each in found if each.text.kind == "commit"])
    numbers = commits.pull_requests(root, read.values())
    links = commits.link_forms(root) if read else None
    quotes = []
    for text, basis, number in found:
        commit = read.get(text.origin) if text.kind == "commit" else None
        whole = printable(mask_secrets(text.text))
        number = numbers.get(commit.id) if commit else number
        at = datetime.fromtimestamp(min(commit.authored_at, _LAST_SECOND), UTC) if commit else None
        url = links and (f"{links[0]}{number}" if number else commit and links[1] + commit.id)
        passage = Passage(
            kind=text.kind,
            basis=basis,
            text=prose.cut(whole, asked, keep_first=text.kind == "commit"),
            commit=text.origin if text.kind == "commit" else None,
            path=None if text.kind == "commit" else printable(text.origin),
            line=text.line or None,
            last_line=text.last_line or None,
            date=at.date().isoformat() if at else None,
            pull_request=number,
            url=url or None,
            is_revert=commit is not None and commits.reverted_by(commit) is not None,
        )
        quotes.append(Quote(passage, whole))
    return quotes
