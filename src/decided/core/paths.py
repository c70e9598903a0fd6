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


def concerns(pattern: str, path: str) -> bool:
    """Whether the pattern is the path, lies under it, or covers it as a folder or a glob.

    `*` stays within one folder, `**` spans any number, and `{a,b}` is either. A glob with no slash applies at
    any depth.
    """
    return any(_concerns(each, path) for each in alternatives(pattern))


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


def _concerns(pattern: str, path: str) -> bool:
    wanted, parts = _parts(path), _parts(pattern)
    if re.sub(_ESCAPED, r"\1", "/".join(parts[: len(wanted)])) == "/".join(wanted):
        return True
    if len(parts) == 1 and base(pattern) == "":
        parts = ["**", *parts]
    reached = {0}
    for part in parts:
        if part == "**":
            reached = set(range(min(reached), len(wanted) + 1))
        else:  # A real name may hold brackets, as `[id].tsx` does.
            reached = {at + 1 for at in reached if at < len(wanted) and _fits(wanted[at], part)}
        if not reached:
            return False
    return True


def _is_plain(part: str) -> bool:
    """Whether a segment has no wildcard. An unclosed brace counts as one, since braces may span slashes."""
    return re.search(r"[*?\[]|\{[^}]*(?:,|$)", re.sub(_ESCAPED, "", part)) is None


def _fits(name: str, part: str) -> bool:
    return name == part or fnmatchcase(name, part)


def _parts(path: str) -> list[str]:
    return [part for part in normalize("NFC", path).split("/") if part not in ("", ".")]
