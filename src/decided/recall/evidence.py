"""The signs that a decision bears on a path which it does not declare.

The weights were set on the tuning halves of benchmarks/why_labels.json.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from decided.core import paths
from decided.core.decision import Basis, Decision
from decided.core.links import with_successors
from decided.recall import names, ranking
from decided.recall.in_documents import FIRST_NUMBER
from decided.recall.index import Index
from decided.recall.sql import AT_OR_UNDER
from decided.support.words import phrase

STRONG = 1.0
"""The weight from which a sign is worth interrupting someone for."""
_DELIBERATE, _FAIR, _WEAK = 3.0, 0.6, 0.25
_SMALL_COMMIT = {"trailer": (30, _DELIBERATE), "commit": (5, STRONG)}
"""How many files a commit may have changed for its link to keep this weight."""
_MOST_BY_WORDS = 20


class Sign(NamedTuple):
    """`n` is the decision's number in the index."""

    n: int
    basis: Basis
    weight: float


class Evidence:
    """The signs for one file or folder. `known_as` holds its names, the present one first."""

    def __init__(self, index: Index, known_as: Sequence[str], text: str) -> None:
        self._index, self._known_as, self._text = index, known_as, text

    def direct(self) -> Iterator[Sign]:
        """Those that tie one decision to the path."""
        for decision_id in names.ids_in(self._text):
            yield from self._of_id(decision_id, "cited", _DELIBERATE)
        for _, numbers in self._naming(names.records_cited_in(self._text)):
            # Several folders of ADRs can each have a number 3.
            yield from (Sign(n, "cited", 1.5 * STRONG / len(numbers)) for n in numbers)
        for basis, decision_id, size, _ in self._links("basis != 'mission'"):
            most_files, weight = _SMALL_COMMIT[basis]
            yield from self._of_id(decision_id, basis, weight if size <= most_files else _FAIR)
        yield from self._by_path()
        yield from self._by_symbol()

    def by_mission(self) -> Iterator[Sign]:
        """Those that tie all of a mission's decisions to the path, because the mission built it."""
        for kind in (self._owners(), self._builders(), self._missions_cited()):
            heaviest = dict(sorted(kind, key=lambda each: each[1]))
            for mission, weight in heaviest.items():
                rows = self._index.execute(
                    "SELECT n FROM decisions WHERE mission = ?1 "
                    "UNION SELECT n FROM written WHERE mission = ?1",
                    [mission],
                )
                yield from (Sign(n, "mission", weight) for (n,) in rows)

    def by_words(self, scope: ranking.Scope) -> Iterator[Sign]:
        """The weakest: the decision holds every word of the file's name, or of a folder's just above it.

        A top folder such as `src` says nothing, and nor does a file's name of one word.
        """
        *folders, own = map(names.words_in, os.path.splitext(self._known_as[0])[0].split("/"))
        for wanted in filter(None, [own if len(own) > 1 else [], *folders[1:][-2:]]):
            found = ranking.matching(self._index, " ".join(map(phrase, wanted)), scope, _MOST_BY_WORDS)
            yield from (Sign(n, "words", _WEAK) for n in found)

    def _of_id(self, written: str, basis: Basis, weight: float) -> Iterator[Sign]:
        """A decision that has been replaced passes the sign on to its successor."""
        for decision in with_successors(written, self._only_one_with_id):
            rows = self._index.execute("SELECT n FROM decisions WHERE id = ?", [decision.decision_id.upper()])
            yield from (Sign(n, basis, weight) for (n,) in rows)

    def _only_one_with_id(self, written: str) -> Decision | None:
        found = self._index.with_id(written.upper())
        return found[0] if len({each.decision_id for each in found}) == 1 else None

    def _by_path(self) -> Iterator[Sign]:
        for path in self._known_as:
            endings = dict(names.of_path(path))
            for name, numbers in self._naming(endings):
                is_clear = endings[name] == path or not self._has_namesake(endings[name])
                yield from (Sign(n, "named", STRONG if is_clear else _WEAK) for n in numbers)
            under = "SELECT DISTINCT n FROM names WHERE name >= ?1 || '/' AND name < ?1 || '0'"
            yield from (Sign(n, "named", _WEAK) for (n,) in self._index.execute(under, [path]))
        folder = self._known_as[0].rpartition("/")[0]
        for _, numbers in self._naming(name for name, _ in names.of_path(folder)):
            yield from (Sign(n, "named", _WEAK) for n in numbers)

    def _has_namesake(self, ending: str) -> bool:
        """Whether another file's path ends so too."""
        rows = self._index.execute(
            "SELECT DISTINCT path FROM added WHERE name = ?", [ending.rpartition("/")[2]]
        )
        others = (
            path for (path,) in rows if path not in self._known_as and f"/{path}".endswith(f"/{ending}")
        )
        return any(os.path.lexists(self._index.root / path) for path in others)

    def _by_symbol(self) -> Iterator[Sign]:
        is_at_top = names.defined_in(self._text)
        for name, numbers in self._naming(is_at_top):
            if is_at_top[name] and names.is_distinctive(name):
                # A document is long, and names many symbols in passing.
                yield from (Sign(n, "named", STRONG if n < FIRST_NUMBER else _FAIR) for n in numbers)
            else:
                yield from (Sign(n, "named", _WEAK) for n in numbers)

    def _naming(self, wanted: Iterable[str]) -> Iterator[tuple[str, list[int]]]:
        """Each of these names that decisions have, with their numbers."""
        rows = self._index.execute(
            f"SELECT name, json_group_array(n) FROM names WHERE name IN {ranking.LISTED} GROUP BY name",
            [json.dumps(list(wanted))],
        )
        return ((name, json.loads(numbers)) for name, numbers in rows.fetchall())

    def _links(self, condition: str) -> Iterator[tuple[Basis, str, int, bool]]:
        """For each commit that changed the path: its link, its size, and whether it added the path."""
        for path in self._known_as:
            yield from self._index.execute(
                "SELECT DISTINCT basis, target, size, (path, c) IN (SELECT path, c FROM added) "
                "FROM changed CROSS JOIN commits USING (c) CROSS JOIN links USING (c) "
                f"WHERE {AT_OR_UNDER} AND leads_to_head AND {condition}",
                {"path": path},
            ).fetchall()

    def _builders(self) -> Iterator[tuple[str, float]]:
        for _, mission, _, added_it in self._links("basis = 'mission'"):
            yield mission, _FAIR if added_it else _WEAK

    def _owners(self) -> Iterator[tuple[str, float]]:
        for path in self._known_as:
            rows = self._index.execute(
                f"SELECT mission, pattern FROM owned WHERE {AT_OR_UNDER} "
                "OR path IN (SELECT value FROM json_each(:above))",
                {"path": path, "above": json.dumps(paths.with_ancestors(path))},
            )
            for mission, pattern in rows.fetchall():
                if paths.concerns(pattern, path):
                    yield mission, _FAIR if pattern == path else _WEAK

    def _missions_cited(self) -> Iterator[tuple[str, float]]:
        """Those whose folder's name, or the short id at its end, is in the file."""
        written = set(re.findall(r"\b\w++(?:-\w++)++|\b0[0-9A-Z]{7}\b", self._text))
        for (mission,) in self._index.execute("SELECT path FROM missions").fetchall() if written else ():
            name = mission.rpartition("/")[2]
            if name in written or name.rpartition("-")[2] in written:
                yield mission, _FAIR
