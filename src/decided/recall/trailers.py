"""The decisions that a commit message names: by a `Decision:` trailer, or by words in `(AREA: …)`."""

import re
from collections.abc import Iterator

from decided.core import ids
from decided.core.decision import Decision
from decided.core.text import one_line, with_plain_spaces
from decided.recall.index import Index
from decided.support.words import phrase, words

_TRAILER = r"(?im)^decision[ \t]*:[ \t]*(.*)"
_SQUASHED_HEADER = r"(?m)^[ \t]*commit [0-9a-f]{40,}.*\n(?:[ \t]*\w+:.*\n)*"
_LIKE_AN_ID = r"(?=.*\d)[0-9A-Z]{6,}"
_AREA = r"(?i)\(area[ \t]*:((?:[^()]|\([^()]*\)){0,500}+)\)"


def references_in(index: Index, message: str) -> Iterator[tuple[str, list[Decision]]]:
    """Each reference to a decision in a commit message, with the decisions that it matches."""
    yield from ((each, index.with_id(each)) for each in ids_in_trailers(message))
    for area in re.findall(_AREA, message):
        yield f"(AREA: {one_line(area)})", _with_words(index, area)


def ids_in_trailers(message: str) -> Iterator[str]:
    """A `Decision:` line counts if it holds a whole id, or if it is a trailer and holds what may be ids.

    A trailer is in the last paragraph of a message, or of one that a squash has quoted.
    """
    quoted = re.split(_SQUASHED_HEADER, with_plain_spaces(message).strip())
    for each in quoted:
        body, _, last = re.sub(r"(?m)^[ \t]+", "", each).strip().rpartition("\n\n")
        for part, is_trailer in ((body, False), (last, bool(body))):
            for value in re.findall(_TRAILER, part):
                listed = [item.split() or [""] for item in re.sub(r"\(.*", "", value).split(",")]
                written = [ids.bare(item[0].strip("`.;")) for item in listed]
                # A sentence may start with any word, and an id alone may be mistyped.
                is_list = len(value.split()) == 1 or re.fullmatch(_LIKE_AN_ID, written[0])
                whole = [
                    bare for word in value.split() if ids.is_ulid(bare := ids.bare(word.strip("`.,;()")))
                ]
                if ids.is_ulid(written[0]) or (is_trailer and is_list):
                    yield from dict.fromkeys([*written, *whole])
                elif is_trailer:
                    yield from whole


def _with_words(index: Index, area: str) -> list[Decision]:
    if not (wanted := " ".join(map(phrase, words(area)))):
        return []
    best = (
        "SELECT n FROM words(?) CROSS JOIN decisions ON n = words.rowid ORDER BY current DESC, rank LIMIT 1"
    )
    # Answers come first, since a supersession inherits a question that may be the old statement.
    rows = (
        index.execute(best, [f"{columns}: ({wanted})"]).fetchone()
        for columns in ("answer", "{question answer}")
    )
    return index.fetch(next(filter(None, rows), ()))
