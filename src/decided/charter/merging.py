"""Merging `answers.yaml` by key, so that two branches can answer different questions."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode

from decided.charter import yaml_text
from decided.core import limits
from decided.core.errors import DecisionError
from decided.ledger.merge import conflicts
from decided.support import files, git
from decided.support.files import decode

_Key = tuple[str, ...]
_END: _Key = ()


class _Piece(NamedTuple):
    """The lines of one key. A key that holds a map has only its own line, and each child is another piece."""

    comments: tuple[str, ...] = ()
    lines: str = ""
    value: object = None


def merge_answers(base: Path, ours: Path, theirs: Path) -> bool:
    """Merge into `ours`. Returns False if it left conflict markers, around keys that both sides changed."""
    try:
        stored = [files.read(Path(), path, limits.SETTINGS_BYTES) or b"" for path in (base, ours, theirs)]
        old, mine, other = (_pieces(decode(data)) for data in stored)
        merged = {key: _merge(old.get(key), mine.get(key), other.get(key)) for key in _in_order(mine, other)}
        text = "".join("".join(piece.comments) + piece.lines for piece in merged.values())
        is_clean = files.conflict_line(text.encode()) is None
        if is_clean and _values(_pieces(text)) != _values(merged):
            raise ValueError("the sides are indented differently")
    except (ValueError, YAMLError, RecursionError, DecisionError):
        return git.merge_as_text(base, ours, theirs)
    ours.write_bytes(text.replace("\n", "\r\n" if b"\r\n" in stored[1] else "\n").encode())
    return is_clean


def _merge(base: _Piece | None, ours: _Piece | None, theirs: _Piece | None) -> _Piece:
    old, mine, other = (piece or _Piece() for piece in (base, ours, theirs))
    kept = [line for line in mine.comments if line in other.comments or line not in old.comments]
    comments = (*kept, *(line for line in other.comments if line not in (*mine.comments, *old.comments)))
    for unchanged, changed in ((mine, other), (other, mine)):
        if (unchanged.value, unchanged.lines.split()) == (old.value, old.lines.split()):
            return changed._replace(comments=comments)
    if mine.value == other.value:  # The longer may have a comment beside it.
        return max(mine, other, key=lambda piece: (len(piece.lines), piece.lines))._replace(comments=comments)
    return _Piece(comments, conflicts.marked(mine.lines.encode(), other.lines.encode()).decode())


def _in_order(ours: dict[_Key, _Piece], theirs: dict[_Key, _Piece]) -> list[_Key]:
    """Our keys and then theirs, with each map's keys together."""
    keys = [key for key in ours | theirs if key != _END]
    places = {key: place for place, key in enumerate(keys)}
    return [*sorted(keys, key=lambda key: (places[key[:1]], len(key))), _END]


def _pieces(text: str) -> dict[_Key, _Piece]:
    """Cut the file at its keys. The comments and blank lines above a key go with it."""
    text = text if text.endswith("\n") or not text else f"{text}\n"
    top, pieces, start = yaml_text.compose(text), dict[_Key, _Piece](), 0
    if top is not None and not _is_block_map(top):
        raise ValueError("not a map with a line for each key")
    keys = list(_keys(top, ()))
    starts = [text.rfind("\n", 0, node.start_mark.index) + 1 for _, node, _ in keys]
    for (key, _, value), first, following in zip(keys, starts, [*starts[1:], len(text)], strict=False):
        own = text[first:following].splitlines(keepends=True)
        inside_value = 0 if _is_block_map(value) else text.count("\n", first, value.end_mark.index)
        while len(own) > (inside_value if isinstance(value, ScalarNode) else 1) and re.match(
            r"\s*(#|$)", own[-1]
        ):
            own.pop()
        pieces[key] = _Piece(tuple(text[start:first].splitlines(keepends=True)), "".join(own), _plain(value))
        start = first + len(pieces[key].lines)
    if len(pieces) < len(keys):
        raise ValueError("a key is given twice")
    return pieces | {_END: _Piece(tuple(text[start:].splitlines(keepends=True)))}


def _keys(node: Node | None, parent: _Key) -> Iterator[tuple[_Key, Node, Node]]:
    for name, value in node.value if node else ():
        yield (key := (*parent, str(name.value))), name, value
        if not parent and _is_block_map(value):
            yield from _keys(value, key)


def _is_block_map(node: Node) -> bool:
    return isinstance(node, MappingNode) and not node.flow_style


def _plain(node: Node) -> object:
    """Return a node's value for comparison, ignoring quotes. A block map gives None: its keys are pieces."""
    if isinstance(node, MappingNode):
        return None if _is_block_map(node) else [(_plain(key), _plain(value)) for key, value in node.value]
    return node.value if isinstance(node, ScalarNode) else list(map(_plain, node.value))


def _values(pieces: dict[_Key, _Piece]) -> dict[_Key, object]:
    return {key: piece.value for key, piece in pieces.items() if piece.value}
