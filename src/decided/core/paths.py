"""Whether a decision's files concern a path. All paths start at the root.

macOS may spell an accented letter as two code points where others use one, so paths are compared in one form.
"""

from fnmatch import fnmatchcase
from itertools import accumulate, takewhile
from unicodedata import normalize


def base(pattern: str) -> str:
    """The parts before the first wildcard."""
    return "/".join(takewhile(lambda part: set(part).isdisjoint("*?["), _parts(pattern)))


def plain(path: str) -> str:
    """The one spelling in which paths are compared. The root is empty."""
    return "/".join(_parts(path))


def folders_above(path: str) -> list[str]:
    """For a path as git writes it, outermost first and without the root: `a/b/c` gives `a` and `a/b`."""
    return [path[:end] for end, sign in enumerate(path) if sign == "/"]


def with_ancestors(path: str) -> list[str]:
    return ["", *accumulate(_parts(path), lambda folder, name: f"{folder}/{name}")]


def concerns(pattern: str, path: str) -> bool:
    """Whether the pattern is the path, lies under it, or covers it as a folder or a glob.

    `*` stays within one folder and `**` spans any number. A glob with no slash applies at any depth.
    """
    wanted, parts = _parts(path), _parts(pattern)
    if parts[: len(wanted)] == wanted:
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


def _fits(name: str, part: str) -> bool:
    return name == part or fnmatchcase(name, part)


def _parts(path: str) -> list[str]:
    return [part for part in normalize("NFC", path).split("/") if part not in ("", ".")]
