"""Tracing lines to the commits that wrote them.

`git blame` follows renames, moved blocks and changes of white space. Where it stops at a commit, that commit
is checked for having only wrapped, quoted or moved the line anew, and if so blame goes on from its parent.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from decided.passages import commits, files
from decided.support import git, git_log
from decided.support.work_tree import as_text

_TOKEN = re.compile(r"\w+|[^\w\s,;'\"`\\]")
"""What code is made of, apart from the quotes and separators that formatters add and remove."""
_STRING = re.compile(r""""((?:[^"\\]|\\.)++)"|(?<!\w\w)'((?:[^'\\]|\\.)++)'""")
_BRACKETS = frozenset("(){}")
_MOST_BLAMES, _MOST_FILES, _MOST_TOKENS, _MOST_EARLIER = 30, 30, 5000, 2
_DISTINCTIVE_CHARS = 16


class Trace(NamedTuple):
    wrote: list[str]
    """The commits that made the lines what they are, the one with most lines first."""
    earlier: list[str]
    """The commits that wrote earlier forms of those lines."""
    touched: list[str]
    """The commits that last touched the lines, if only to move or indent them."""
    uncommitted: int
    """How many of the lines no commit has."""
    is_whole: bool


class _Source(NamedTuple):
    """Where a line was in an older version. It `is_same` if at most its layout has changed."""

    path: str
    line: int
    is_same: bool


def _tokens(line: str) -> tuple[str, ...]:
    """Split a line. A string's words are marked as quoted, and a string with no words is kept exactly."""
    found: list[str] = []
    for n, part in enumerate(_STRING.split(line[:_MOST_TOKENS])):
        if part and n % 3:
            found += (f"\0{each}" for each in (_TOKEN.findall(part) if re.search(r"\w", part) else [part]))
        elif part:
            found += _TOKEN.findall(part)
    return tuple(found)


class _Comparison:
    """Finds where the lines of a file were in an older one, at `path`. Lines count from 1."""

    def __init__(self, path: str, old: str, new: str) -> None:
        self._path, self._old_text = path, old
        self._old, self._new = (list(map(_tokens, it.split("\n"))) for it in (old, new))
        self._aligned = cache(self._align)

    @cached_property
    def _hunks(self) -> list[tuple[str, range, range]]:
        steps = SequenceMatcher(None, self._old, self._new).get_opcodes()
        return [(how, range(a, b), range(c, d)) for how, a, b, c, d in steps]

    def source_of(self, line: int) -> _Source | None:
        n = line - 1
        how, old, new = next((hunk for hunk in self._hunks if n in hunk[2]), ("", range(0), range(0)))
        if how == "equal":
            return _Source(self._path, old[n - new.start] + 1, True)
        in_place = self._aligned(old, new).get(n) if how == "replace" else None
        return in_place if in_place and in_place.is_same else self.moved_from(line) or in_place

    def moved_from(self, line: int, kept: str | None = None) -> _Source | None:
        """Find the line among those that left the old file. `kept` is what remains, if not the new file."""
        tokens = self._new[line - 1] if line <= len(self._new) else ()
        is_unique = len(tokens) > 2 and self._old.count(tokens) == self._new.count(tokens) == 1
        if not (is_unique or (len("".join(tokens)) >= _DISTINCTIVE_CHARS and tokens in self._old)):
            return None
        left = self if kept is None else _Comparison(self._path, self._old_text, kept)
        gone = (n for how, old, _ in left._hunks if how != "equal" for n in old)
        return next((_Source(self._path, n + 1, True) for n in gone if self._old[n] == tokens), None)

    def _align(self, old: range, new: range) -> dict[int, _Source]:
        """Match a hunk token by token, so that it does not matter where its lines break."""
        before, after = (
            [(token, n) for n in numbers for token in lines[n] if token not in _BRACKETS][:_MOST_TOKENS]
            for lines, numbers in ((self._old, old), (self._new, new))
        )
        tokens = [token for token, _ in before], [token for token, _ in after]
        matcher = SequenceMatcher(None, *tokens, autojunk=len(after) > 1000)
        matched: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for a, b, size in matcher.get_matching_blocks():
            for step in range(size):
                matched[after[b + step][1]].append((a + step, before[a + step][1]))
        sizes, old_sizes = Counter(n for _, n in after), Counter(n for _, n in before)
        kept = Counter(was for pairs in matched.values() for _, was in pairs)
        found = {}
        for n, pairs in matched.items():
            lines = Counter(was for _, was in pairs)
            [(most, shared)] = lines.most_common(1)
            is_unbroken = len(pairs) == sizes[n] == pairs[-1][0] - pairs[0][0] + 1
            # A line that has lost tokens, or has gained only brackets, may mean something else now.
            is_rewrapped = len(lines) > 1 or kept[most] > shared
            is_same = is_unbroken and (is_rewrapped or self._old[most] == self._new[n])
            if is_same or 2 * len(pairs) >= min(sizes[n], old_sizes[most]):
                found[n] = _Source(self._path, most + 1, is_same)
        return found


class Tracer:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._content = cache(self._read)
        self._compared = cache(lambda path, old, new: _Comparison(path, old, new))
        self._changed = cache(lambda commit: git.differing(root, f"{commit}^", commit)[:_MOST_FILES])
        self._ignored = set(files.content_of(root, ".git-blame-ignore-revs").split())

    def trace(self, path: str, content: str, lines: range) -> Trace:
        """Trace lines of a file whose present `content` may differ from HEAD's."""
        texts = content.split("\n")
        wanted = [n for n in lines if re.search(r"\w", texts[n - 1])] or list(lines)
        was_at = git.renamed(self._root, "--cached").get(path, path)
        comparison = _Comparison(was_at, self._content("HEAD", was_at), content)
        sources = list(filter(None, map(comparison.source_of, wanted)))
        uncommitted = len(wanted) - sum(source.is_same for source in sources)
        # By (changes passed, commit, path), the lines to blame there. The fewest changes go first.
        waiting: dict[tuple[int, str, str], list[int]] = defaultdict(list)
        for start in sources:
            waiting[int(not start.is_same), "HEAD", was_at].append(start.line)
        at_head = [start.line for start in sources if start.is_same]
        touched = git_log.blame(self._root, "HEAD", was_at, at_head, exactly=True) if at_head else []
        counts: Counter[tuple[int, str]] = Counter()
        for _ in range(_MOST_BLAMES):
            if waiting:
                depth, tip, name = key = min(waiting, key=lambda each: (each[0], -len(waiting[each])))
                for commit, older, source in self._step(tip, name, waiting.pop(key)):
                    is_passed = bool(source and source.is_same)
                    counts[depth, commit] += not is_passed
                    if source and depth + (not is_passed) <= _MOST_EARLIER:
                        waiting[depth + (not is_passed), older, source.path].append(source.line)
        ranked = sorted(+counts, key=lambda each: (each[0], -counts[each]))
        wrote = [commit for depth, commit in ranked if not depth]
        earlier = dict.fromkeys(commit for _, commit in ranked if commit not in wrote)
        others = [
            *dict.fromkeys(each.commit for each in touched if each.commit not in {*wrote, *self._ignored})
        ]
        return Trace(wrote, list(earlier), others, uncommitted, all(depth for depth, _, _ in waiting))

    def _step(self, tip: str, path: str, lines: Iterable[int]) -> Iterator[tuple[str, str, _Source | None]]:
        """For each line, yield the commit that blame finds, an older one, and where the line was in that."""
        blamed = git_log.blame(self._root, tip, path, lines)
        found = commits.by_id(self._root, {each.commit for each in blamed})
        for commit, name, line, former_name in blamed:
            older, source = f"{commit}^", None
            if reverted := commits.reverted_by(found[commit]):
                # The revert is shown, and then whoever wrote the line that it brought back.
                older = f"{reverted}^"
                source = self._compare(older, former_name or name, commit, name).source_of(line)
                source = source and source._replace(is_same=False)
            elif found[commit].parents:
                source = self._source_in_parent(commit, name, line, former_name)
            yield commit, older, source

    def _source_in_parent(self, commit: str, path: str, line: int, former_name: str | None) -> _Source | None:
        parent = f"{commit}^"
        own = self._compare(parent, former_name, commit, path).source_of(line) if former_name else None
        if own and (own.is_same or commit in self._ignored):
            return own._replace(is_same=True)
        # Blame misses a move between files if the block is short, or was edited on the way.
        others = (name for name in self._changed(commit) if name != former_name)
        moves = (
            self._compare(parent, name, commit, path).moved_from(line, self._content(commit, name))
            for name in others
        )
        return next(filter(None, moves), own)

    def _compare(self, older: str, old_path: str, commit: str, path: str) -> _Comparison:
        return self._compared(old_path, self._content(older, old_path), self._content(commit, path))

    def _read(self, commit: str, path: str) -> str:
        data = git.stored(self._root, commit, path) or b""
        return "" if len(data) > files.FILE_BYTES else as_text(data).decode()
