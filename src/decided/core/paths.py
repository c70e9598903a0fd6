"""Matching paths against a decision's file patterns. All paths are relative to the root.

macOS may spell an accented letter as two code points where others use one, so paths are compared in one form.
"""

import re
from collections import Counter
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import accumulate, takewhile
from unicodedata import normalize

_ESCAPED = r"\[([*?\[{])\]"
_BRACES = r"(?<!\[)\{([^{}]*,[^{}]*)\}"
_MOST_ALTERNATIVES = 1000


def base(pattern: str) -> str:
    """Return the pattern's literal start: the path segments before the first wildcard."""
    return "/".join(re.sub(_ESCAPED, r"\1", part) for part in takewhile(_is_plain, _parts(pattern)))


def escaped(path: str) -> str:
    """A pattern for just this path, whatever characters it has."""
    return re.sub(r"[*?\[{]", r"[\g<0>]", path)


def rebased(pattern: str, new_base: str) -> str:
    """The pattern with another path in the place of its `base`."""
    parts = _parts(pattern)
    return "/".join([escaped(new_base), *parts[len(list(takewhile(_is_plain, parts))) :]])


def plain(path: str) -> str:
    """Normalise a path for comparison. The root becomes the empty string."""
    return "/".join(_parts(path))


def folders_above(path: str) -> list[str]:
    """List a git path's parent folders, outermost first, without the root: `a/b/c` gives `a`, `a/b`."""
    return [path[:end] for end, character in enumerate(path) if character == "/"]


def with_ancestors(path: str) -> list[str]:
    return ["", *accumulate(_parts(path), lambda folder, name: f"{folder}/{name}")]


def other_names(place: str, renames: Iterable[tuple[str, str]]) -> list[str]:
    """Return what a file or folder is called across these renames. The name with most files comes first.

    A folder counts as renamed where its files keep their paths inside it. Pairs of (old, new) give its later
    names, and pairs of (new, old) its earlier ones.
    """
    names = Counter(
        other.removesuffix(inside)
        for path, other in renames
        if f"{path}/".startswith(f"{place}/") and other.endswith(inside := path.removeprefix(place))
    )
    return [name for name, _ in names.most_common()]


def included(files: Iterable[str]) -> list[str]:
    """A decision's files without its exclusions."""
    return [each for each in files if not each.startswith("!")]


def excluded(files: Iterable[str]) -> list[str]:
    """The globs that a decision's files leave out, without their `!`."""
    return [each[1:] for each in files if each.startswith("!")]


def concerns(pattern: str, path: str) -> bool:
    """Whether the pattern lies under the path, or `covers` it."""
    wanted = _parts(path)
    starts = ("/".join(_parts(each)[: len(wanted)]) for each in alternatives(pattern))
    return any(re.sub(_ESCAPED, r"\1", each) == "/".join(wanted) for each in starts) or covers(pattern, path)


def covers(pattern: str, path: str) -> bool:
    """Whether the pattern matches the path or a folder above it.

    `*` stays within one folder, `**` spans any number, and `{a,b}` is either. A glob with no slash applies at
    any depth.
    """
    folder, name = folder_and_name(path)
    return any(fits(name, each) for each in names_covered(pattern, folder))


def folder_and_name(path: str) -> tuple[str, str]:
    folder, _, name = normalize("NFC", path).rstrip("/").rpartition("/")
    return folder, name


@lru_cache(1 << 14)
def names_covered(pattern: str, folder: str) -> tuple[str, ...]:
    """Globs for the names in this folder that the pattern covers. Most folders have none."""
    return tuple(name for each in alternatives(pattern) for name in _names_covered(each, _parts(folder)))


def is_within(inner: str, outer: str) -> bool:
    """Whether the pattern `outer` is certain to cover every path that `inner` covers."""
    return outer == inner or plain(outer) in with_ancestors(base(inner))


@lru_cache(1024)
def alternatives(pattern: str) -> list[str]:
    """Expand the pattern's braces: `{a,b}.py` gives `a.py` and `b.py`."""
    found, waiting = list[str](), [pattern]
    while waiting and len(found) < _MOST_ALTERNATIVES:
        each = waiting.pop()
        if braces := re.search(_BRACES, each):
            waiting += (each[: braces.start()] + one + each[braces.end() :] for one in braces[1].split(","))
        else:
            found.append(each)
    return found


def _names_covered(pattern: str, folders: list[str]) -> list[str]:
    parts = _parts(pattern)
    if len(parts) == 1 and base(pattern) == "":
        parts = ["**", *parts]
    while parts[-1:] == ["**"]:  # Whatever matches a folder covers all that is in it.
        parts.pop()
    reached, is_in_folder = {0}, False
    for part in parts:
        is_in_folder = len(folders) in reached
        if part != "**":
            reached = {at + 1 for at in reached if at < len(folders) and fits(folders[at], part)}
        elif reached:
            reached = set(range(min(reached), len(folders) + 1))
    return ["*"] if reached else parts[-1:] if is_in_folder else []


def _is_plain(part: str) -> bool:
    """Whether a segment has no wildcard. An unclosed brace counts as one, since braces may span slashes."""
    return re.search(r"[*?\[]|\{[^}]*(?:,|$)", re.sub(_ESCAPED, "", part)) is None


def fits(name: str, part: str) -> bool:
    """Whether a name matches one segment of a glob. A real name may hold brackets, as `[id].tsx` does."""
    return name == part or fnmatchcase(name, part)


def _parts(path: str) -> list[str]:
    return [part for part in normalize("NFC", path).split("/") if part not in ("", ".")]
