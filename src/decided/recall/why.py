"""`why`: the decisions that declare a path, and leads to those that may govern it without saying so.

A lead rests on clues, such as a citation in the file or a commit that links the two. The clues' weights were
set on the tuning halves of benchmarks/why_labels.json.
"""

import json
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from decided.core import inputs, paths
from decided.core.caller import Notify, ignore
from decided.core.decision import Basis
from decided.core.errors import DecisionError
from decided.core.ledger import with_successors
from decided.core.rules import on_its_files
from decided.core.text import printable
from decided.ledger.project import Project
from decided.recall import history, names, ranking
from decided.recall.filters import Conditions, among
from decided.recall.history import AT_OR_UNDER, FormerName, former_names
from decided.recall.index import Index
from decided.recall.leads import as_lead, first_new
from decided.recall.names import words_in
from decided.recall.replies import Matches
from decided.support import git_log
from decided.support.stamps import of_files
from decided.support.words import phrase
from decided.support.work_tree import TextReader

_FILE_BYTES = 1024 * 1024
_MOST_WATCHED = 5000
_CHARS_COUNTED, _MOST_TERMS = 100_000, 40
_WEIGHT_OF_OTHERS, _WEIGHT_OF_WORDS, _HEAD_START = 0.3, 1.5, 0.2
"""What a decision gains from further clues, from sharing the file's words, and from being in the ledger."""
STRONG = 1.0
"""A clue of at least this weight is worth interrupting someone for."""
_DELIBERATE, _FAIR, _WEAK = 3.0, 0.6, 0.25
_SMALL_COMMIT = {"trailer": (30, _DELIBERATE), "commit": (5, STRONG)}
"""By basis: the most files that a commit may change for its link to get full weight, and that weight."""
_MOST_BY_WORDS = 20
_TASKS = "tasks"
_OWNED = re.compile(r"(?m)^owned_files:.*+(?:\n[ \t-].*+)*+")
_PLAIN_ITEM = re.compile(r"(?m)^ *- +([\w.][\w./*-]*) *$")
_FENCE = b"\n---"


class Clue(NamedTuple):
    """One piece of evidence that a decision governs a path. `n` is the decision's number in the index."""

    n: int
    basis: Basis
    weight: float


class Why:
    """One call's search. Give its `prepare` to `Index.query`, and use `about` inside that query.

    With `only_strong` it gives just the leads that are worth an interruption. `in_a_hurry` spends at most
    about a second on what has not been indexed yet, and goes on with that next time. `with_general_rules`
    adds the decisions that have a rule and no files, and so hold for every file.
    """

    def __init__(
        self,
        project: Project,
        leads: int,
        notify: Notify | None,
        *,
        only_strong: bool = False,
        in_a_hurry: bool = False,
        with_general_rules: bool = False,
        tip: history.Tip | None = None,
    ) -> None:
        self._most, self._notify = inputs.lead_count(leads), notify or ignore
        self._only_strong, self._in_a_hurry = only_strong, in_a_hurry
        self._with_general_rules = with_general_rules
        self._tip = tip or history.Tip(project.root)
        self._reader = TextReader(project.root, _FILE_BYTES)

    def prepare(self, index: Index) -> None:
        if index.execute(f"SELECT 1 FROM {'decisions' if self._most else 'files'}").fetchone():
            history.refresh(index, self._tip, self._notify, in_a_hurry=self._in_a_hurry)
        if self._most and not self._only_strong:
            _refresh_owned_files(index, self._notify)

    def files_behind(self, index: Index) -> list[str] | None:
        """List the paths that a search depends on, besides its own file. None if unknown or too many."""
        behind = chain(
            index.files_behind(),
            git_log.state_files(self._tip.repository),
        )
        listed = list(islice(behind, _MOST_WATCHED + 1))
        history_waits = index.execute("SELECT 1 FROM history WHERE head IS NULL").fetchone()
        is_whole = index.has_all_documents and not history_waits
        return listed if is_whole and len(listed) <= _MOST_WATCHED else None

    def about(self, index: Index, wanted: Sequence[str], mission: str | None, limit: int | None) -> Matches:
        former = {path: former_names(index, self._tip.repository, path) for path in map(paths.plain, wanted)}
        numbers = index.concerning(former, mission)
        for name in chain.from_iterable(former.values()):
            numbers += [n for n in index.concerning([name.path], mission) if self._moved_with(index, n, name)]
        if self._with_general_rules:
            numbers += _general_rules(index, list(former), mission)
        numbers = list(dict.fromkeys(numbers))
        found = index.fetch(numbers[:limit])
        ranked = (
            self._ranked(index, [path, *(name.path for name in names)], among("mission", [mission]))
            for path, names in former.items()
            if self._most and path
        )
        declared = set(numbers)
        clues = (clue for turn in zip_longest(*ranked) for clue in turn if clue and clue.n not in declared)
        leads = first_new(
            (as_lead(index.fetch([clue.n])[0], clue.basis) for clue in clues), found, self._most
        )
        return Matches(len(found), len(numbers), found, leads=leads)

    def _moved_with(self, index: Index, n: int, name: FormerName) -> bool:
        """Whether a decision about a former name follows the file, rather than staying with the old place."""
        [decision] = index.fetch([n])
        is_older = datetime.fromisoformat(decision.created_at).timestamp() < name.until + 1
        return any(
            (is_older and paths.plain(pattern) == name.path)
            or not os.path.lexists(index.root / paths.base(pattern))
            for pattern in decision.files
            if paths.concerns(pattern, name.path)
        )

    def _ranked(self, index: Index, known_as: list[str], scope: Conditions) -> list[Clue]:
        """Return each decision's strongest clue, with the likeliest decision first."""
        text = ""
        with suppress(DecisionError):  # A file that is huge or locked still has a name and a history.
            text = self._reader.read(known_as[0]).decode()
        finder = _ClueFinder(index, known_as, text)
        found: Iterable[Clue] = (
            (clue for clue in finder.direct() if clue.weight >= STRONG)
            if self._only_strong
            else chain(finder.direct(), finder.by_mission(), finder.by_words(scope))
        )
        clues: dict[int, list[Clue]] = defaultdict(list)
        for clue in sorted(found, key=lambda clue: clue.weight, reverse=True):
            clues[clue.n].append(clue)
        offered = ranking.within(index, clues, scope)
        shared = (
            ranking.scores_of(index, [*offered], _search_terms(known_as[0], text)) if len(offered) > 1 else {}
        )
        best = max(shared.values(), default=1) or 1

        def score(n: int) -> float:
            first, *others = (clue.weight for clue in clues[n][:4])
            in_words, head_start = shared.get(n, 0) / best, _HEAD_START if offered[n] else 0
            return first + _WEIGHT_OF_OTHERS * sum(others) + _WEIGHT_OF_WORDS * in_words + head_start

        return [clues[n][0] for n in sorted(offered, key=score, reverse=True)]


class _ClueFinder:
    """Finds the clues for one file or folder. `known_as` holds its names, the present one first."""

    def __init__(self, index: Index, known_as: Sequence[str], text: str) -> None:
        self._index, self._known_as, self._text = index, known_as, text

    def direct(self) -> Iterator[Clue]:
        """Yield the clues that tie a single decision to the path: citations, commits and names."""
        for decision_id in names.ids_in(self._text):
            yield from self._of_id(decision_id, "cited", _DELIBERATE)
        for _, numbers in self._naming(names.records_cited_in(self._text)):
            # Several folders of ADRs can each have a number 3.
            yield from (Clue(n, "cited", 1.5 * STRONG / len(numbers)) for n in numbers)
        for basis, decision_id, size, _ in self._links("basis != 'mission'"):
            most_files, weight = _SMALL_COMMIT[basis]
            yield from self._of_id(decision_id, basis, weight if size <= most_files else _FAIR)
        yield from self._by_path()
        yield from self._by_symbol()

    def by_mission(self) -> Iterator[Clue]:
        """Yield a clue for every decision of each mission that owns or built this path, or is cited in it."""
        for kind in (self._owners(), self._builders(), self._missions_cited()):
            heaviest = dict(sorted(kind, key=lambda each: each[1]))
            for mission, weight in heaviest.items():
                rows = self._index.execute("SELECT n FROM decisions WHERE mission = ?", [mission])
                yield from (Clue(n, "mission", weight) for (n,) in rows)

    def by_words(self, scope: Conditions) -> Iterator[Clue]:
        """Yield a weak clue for each decision with every word of the file's name, or of a folder just above.

        A top folder such as `src` is ignored, and so is a file name of one word.
        """
        *folders, own = map(names.words_in, os.path.splitext(self._known_as[0])[0].split("/"))
        for wanted in filter(None, [own if len(own) > 1 else [], *folders[1:][-2:]]):
            found = ranking.matching(self._index, " ".join(map(phrase, wanted)), scope, _MOST_BY_WORDS)
            yield from (Clue(n, "words", _WEAK) for n in found)

    def _of_id(self, written: str, basis: Basis, weight: float) -> Iterator[Clue]:
        """Yield a clue for the decision with this id, and for any that superseded it."""
        for decision in with_successors(written, self._index.the_one_with_id):
            rows = self._index.execute("SELECT n FROM decisions WHERE id = ?", [decision.decision_id.upper()])
            yield from (Clue(n, basis, weight) for (n,) in rows)

    def _by_path(self) -> Iterator[Clue]:
        for path in self._known_as:
            endings = dict(names.of_path(path))
            for name, numbers in self._naming(endings):
                is_clear = endings[name] == path or not self._has_namesake(endings[name])
                yield from (Clue(n, "named", STRONG if is_clear else _WEAK) for n in numbers)
            under = "SELECT DISTINCT n FROM names WHERE name >= ?1 || '/' AND name < ?1 || '0'"
            yield from (Clue(n, "named", _WEAK) for (n,) in self._index.execute(under, [path]))
        folder = self._known_as[0].rpartition("/")[0]
        for _, numbers in self._naming(name for name, _ in names.of_path(folder)):
            yield from (Clue(n, "named", _WEAK) for n in numbers)

    def _has_namesake(self, ending: str) -> bool:
        """Whether the path of another existing file has this ending too."""
        rows = self._index.execute(
            "SELECT DISTINCT path FROM added WHERE name = ?", [ending.rpartition("/")[2]]
        )
        others = (
            path for (path,) in rows if path not in self._known_as and f"/{path}".endswith(f"/{ending}")
        )
        return any(os.path.lexists(self._index.root / path) for path in others)

    def _by_symbol(self) -> Iterator[Clue]:
        is_at_top = names.defined_in(self._text)
        for name, numbers in self._naming(is_at_top):
            if is_at_top[name] and names.is_distinctive(name):
                # A document is long, and names many symbols in passing.
                offered = ranking.within(self._index, numbers, {}).items()
                yield from (Clue(n, "named", STRONG if in_ledger else _FAIR) for n, in_ledger in offered)
            else:
                yield from (Clue(n, "named", _WEAK) for n in numbers)

    def _naming(self, wanted: Iterable[str]) -> Iterator[tuple[str, list[int]]]:
        """Yield each of these names that a decision mentions, with the numbers of those decisions."""
        rows = self._index.execute(
            f"SELECT name, json_group_array(n) FROM names WHERE name IN {ranking.LISTED} GROUP BY name",
            [json.dumps(list(wanted))],
        )
        return ((name, json.loads(numbers)) for name, numbers in rows.fetchall())

    def _links(self, condition: str) -> Iterator[tuple[Basis, str, int, bool]]:
        """For each link of a commit that changed the path, yield (basis, target, size, added the path)."""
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
        """Yield each mission that the file cites, by its folder's name or by the short id that ends it."""
        written = set(re.findall(r"\b\w++(?:-\w++)++|\b0[0-9A-Z]{7}\b", self._text))
        for (mission,) in self._index.execute("SELECT path FROM missions").fetchall() if written else ():
            name = mission.rpartition("/")[2]
            if name in written or name.rpartition("-")[2] in written:
                yield mission, _FAIR


def _general_rules(index: Index, wanted: list[str], mission: str | None) -> Iterator[int]:
    """Yield the decisions that have a rule for every file, unless they leave all these paths out."""
    ruling = (
        "SELECT n FROM decisions WHERE forbids AND mission = coalesce(?, mission) ORDER BY created_at DESC"
    )
    numbers = [n for (n,) in index.execute(ruling, [mission])]
    for n, d in zip(numbers, index.fetch(numbers), strict=True):
        left_out = paths.excluded(d.files)
        reaches = any(not any(paths.covers(each, path) for each in left_out) for path in wanted)
        if reaches and on_its_files(d.rules) and not paths.included(d.files):
            yield n


def _search_terms(path: str, text: str) -> list[str]:
    """Return search terms for a file: the words of its name and folder, then its most frequent words."""
    named = words_in(" ".join(os.path.splitext(path)[0].split("/")[-2:]))
    frequent = [word for word, _ in Counter(words_in(text[:_CHARS_COUNTED])).most_common(_MOST_TERMS)]
    return [phrase(word) for word in dict.fromkeys([*named, *frequent])]


def _refresh_owned_files(index: Index, notify: Notify) -> None:
    """Index the `owned_files` of the tasks that changed, in the missions that have any decisions."""
    known = dict(index.execute("SELECT mission, stamp FROM tasks").fetchall())
    stale, reader = [], TextReader(index.root, _FILE_BYTES)
    for (mission,) in index.execute("SELECT DISTINCT mission FROM decisions").fetchall():
        found = _task_files(f"{index.root}/{mission}/{_TASKS}") if mission else []
        stamp = of_files(found, settled_only=True)
        if (found or mission in known) and (stamp is None or stamp != known.get(mission)):
            stale.append((mission, stamp, found))

    def reread(some: Sequence[tuple[str, int | None, list[str]]]) -> None:
        for mission, stamp, found in some:
            index.execute("REPLACE INTO tasks VALUES (?, ?)", [mission, stamp])
            index.execute("DELETE FROM owned WHERE mission = ?", [mission])
            inside = (path.removeprefix(f"{index.root}/") for path in found)
            patterns = {pattern for path in inside for pattern in _owned_in(reader, path)}
            index.executemany(
                "INSERT INTO owned VALUES (?, ?, ?)", [(mission, p, paths.base(p)) for p in patterns]
            )

    index.in_batches(stale, reread, notify, "missions' tasks")


def _task_files(folder: str) -> list[str]:
    walked = os.walk(folder) if os.access(folder, os.F_OK) else ()
    return [f"{parent}/{name}" for parent, _, names in walked for name in names if name.endswith(".md")]


def _owned_in(reader: TextReader, path: str) -> Iterator[str]:
    with suppress(DecisionError):
        head = reader.read(path).partition(_FENCE)[0].decode()
        # YAML is slow to read. This one key is a small part of the front matter, and mostly a plain list.
        for written in _OWNED.findall(head)[:1]:
            listed: object = _PLAIN_ITEM.findall(written)
            if _PLAIN_ITEM.sub("", written).strip() != "owned_files:":
                from decided.catalogue.reader import front_matter

                listed = front_matter(written).get("owned_files")
            owned = listed if isinstance(listed, list) else [listed]
            yield from (printable(each).strip() for each in owned if isinstance(each, str) and each.strip())
