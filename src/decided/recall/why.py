"""`why`: the decisions that declare a path, and leads to those that may govern it without saying so."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import chain, islice, zip_longest

from decided.core import inputs, paths
from decided.core.caller import Notify, ignore
from decided.core.errors import DecisionError
from decided.ledger.project import Project
from decided.recall import history, in_documents, ownership, ranking
from decided.recall.evidence import STRONG, Evidence, Sign
from decided.recall.in_documents import FIRST_NUMBER
from decided.recall.index import Index
from decided.recall.leads import first_new, lead_for
from decided.recall.names import words_in
from decided.recall.ranking import Scope
from decided.recall.renames import FormerName, former_names
from decided.recall.replies import Matches
from decided.support import git_log
from decided.support.words import phrase
from decided.support.work_tree import TextReader

_FILE_BYTES = 1024 * 1024
_MOST_WATCHED = 5000
_CHARS_COUNTED, _MOST_TERMS = 100_000, 40
_WEIGHT_OF_OTHERS, _WEIGHT_OF_WORDS, _HEAD_START = 0.3, 1.5, 0.2
"""What a decision gains from further signs, from sharing the file's words, and from being in the ledger."""


class Why:
    """One call's search. Give its `prepare` to `Index.query`, and use `about` inside that query.

    With `only_strong` it gives just the leads that are worth an interruption. `in_a_hurry` spends at most
    about a second on what has not been indexed yet, and goes on with that next time.
    """

    def __init__(
        self,
        project: Project,
        leads: int,
        notify: Notify | None,
        *,
        only_strong: bool = False,
        in_a_hurry: bool = False,
        tip: history.Tip | None = None,
    ) -> None:
        self._most, self._notify = inputs.lead_count(leads), notify or ignore
        self._only_strong, self._in_a_hurry = only_strong, in_a_hurry
        self._tip = tip or history.Tip(project.root)
        self._reader = TextReader(project.root, _FILE_BYTES)
        self._has_all_documents = True

    def prepare(self, index: Index) -> None:
        if self._most:
            self._has_all_documents = in_documents.refresh(index, self._notify, in_a_hurry=self._in_a_hurry)
        tables = ("decisions", "written") if self._most else ("files",)
        if any(index.execute(f"SELECT 1 FROM {table}").fetchone() for table in tables):
            history.refresh(index, self._tip, self._notify, in_a_hurry=self._in_a_hurry)
        if self._most and not self._only_strong:
            ownership.refresh(index, self._notify)

    def files_behind(self, index: Index) -> list[str] | None:
        """What a search depends on, apart from the file that it is about. None if that is not all known."""
        behind = chain(
            index.files_behind(),
            in_documents.files_behind(index),
            git_log.state_files(self._tip.repository),
        )
        listed = list(islice(behind, _MOST_WATCHED + 1))
        history_waits = index.execute("SELECT 1 FROM history WHERE head IS NULL").fetchone()
        is_whole = self._has_all_documents and not history_waits
        return listed if is_whole and len(listed) <= _MOST_WATCHED else None

    def about(self, index: Index, wanted: Sequence[str], mission: str | None, limit: int | None) -> Matches:
        former = {path: former_names(index, self._tip.repository, path) for path in map(paths.plain, wanted)}
        numbers = index.concerning(former, mission)
        for name in chain.from_iterable(former.values()):
            numbers += [n for n in index.concerning([name.path], mission) if self._moved_with(index, n, name)]
        numbers = list(dict.fromkeys(numbers))
        found = index.fetch(numbers[:limit])
        ranked = (
            self._ranked(index, [path, *(name.path for name in names)], Scope.of_mission(mission))
            for path, names in former.items()
            if self._most and path
        )
        declared = set(numbers)
        signs = (sign for turn in zip_longest(*ranked) for sign in turn if sign and sign.n not in declared)
        leads = first_new((lead_for(index, sign.n, sign.basis) for sign in signs), found, self._most)
        return Matches(len(found), len(numbers), found, leads=leads)

    def _moved_with(self, index: Index, n: int, name: FormerName) -> bool:
        """Whether a decision about a former name was about this file, and not about a place that it left."""
        [decision] = index.fetch([n])
        is_older = datetime.fromisoformat(decision.created_at).timestamp() < name.until + 1
        return any(
            (is_older and paths.plain(pattern) == name.path)
            or not os.path.lexists(index.root / paths.base(pattern))
            for pattern in decision.files
            if paths.concerns(pattern, name.path)
        )

    def _ranked(self, index: Index, known_as: list[str], scope: Scope) -> list[Sign]:
        """Each decision's best sign, the likeliest decision first."""
        text = ""
        with suppress(DecisionError):  # A file that is huge or locked still has a name and a history.
            text = self._reader.read(known_as[0]).decode()
        evidence = Evidence(index, known_as, text)
        found: Iterable[Sign] = (
            (sign for sign in evidence.direct() if sign.weight >= STRONG)
            if self._only_strong
            else chain(evidence.direct(), evidence.by_mission(), evidence.by_words(scope))
        )
        signs: dict[int, list[Sign]] = defaultdict(list)
        for sign in sorted(found, key=lambda sign: sign.weight, reverse=True):
            signs[sign.n].append(sign)
        offered = ranking.within(index, signs, scope)
        shared = ranking.scores_of(index, offered, _telling_terms(known_as[0], text)) if offered[1:] else {}
        best = max(shared.values(), default=1) or 1

        def score(n: int) -> float:
            first, *others = (sign.weight for sign in signs[n][:4])
            in_words, head_start = shared.get(n, 0) / best, _HEAD_START if n < FIRST_NUMBER else 0
            return first + _WEIGHT_OF_OTHERS * sum(others) + _WEIGHT_OF_WORDS * in_words + head_start

        return [signs[n][0] for n in sorted(offered, key=score, reverse=True)]


def _telling_terms(path: str, text: str) -> list[str]:
    """The words of a file's name and folder, and then those that it uses most."""
    named = words_in(" ".join(os.path.splitext(path)[0].split("/")[-2:]))
    frequent = [word for word, _ in Counter(words_in(text[:_CHARS_COUNTED])).most_common(_MOST_TERMS)]
    return [phrase(word) for word in dict.fromkeys([*named, *frequent])]
