"""The passages that answer a question, and keeping them in the index. Only a question indexes them.

Texts are read and embedded outside any transaction, so that a hook that writes to the index does not wait.
The weights were set on the tuning half of benchmarks/why_passages.json.
"""

import json
import math
import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress

from decided.core import limits
from decided.core.caller import Notify
from decided.core.text import counted
from decided.llm.embedding import Embedder
from decided.passages import commits, files
from decided.passages.files import Text
from decided.passages.prose import reason_in
from decided.passages.quotes import Found, Quote, quoted
from decided.recall import meaning, ranking
from decided.recall.index import Index
from decided.recall.names import words_in
from decided.recall.tables import with_progress
from decided.support import git, git_log
from decided.support.stamps import of_files
from decided.support.stems import stems_of
from decided.support.words import indexed, phrase, words

_BYTES_A_QUESTION, _VECTORS_A_QUESTION = 3_000_000, 500
"""Pygments and the model are slow, so one question does a few seconds of each, the likeliest texts first."""
_FIRST = "(SELECT value FROM json_each(?1))"
_CANDIDATES, _NEAREST, _MOST_NAMES, _FULL_CHARS = 200, 40, 10, 250
_WEIGHT_OF_BM25, _WEIGHT_OF_TESTS = 0.3, 0.85
_WEIGHT_OF_CONTEXT, _WEIGHT_OF_REASON, _WEIGHT_OF_MEANING = 0.8, 0.6, 2.0
_LEAST_SHARE, _LEAST_COSINE = 0.25, 0.4
"""Below both, a passage is noise. A share is the part of the question's weight that it holds."""


class Question:
    """One call's search. Give its `prepare` to `Index.query`, and use `quotes` inside that query."""

    def __init__(self, text: str, model: Embedder | None, notify: Notify, notes: list[str]) -> None:
        self._text, self._model, self._notify, self._notes = text, model, notify, notes
        self._words = words_in(text)
        self._terms = ranking.terms_of(_with_split_names(text))
        # A name such as `response.ok` or `HTTP/2` counts once more where its parts are together.
        names = re.findall(r"\b[A-Za-z\d]++(?:[./_-][A-Za-z\d]++)++", text)[:_MOST_NAMES]
        self._terms += [phrase(" ".join(words(name))) for name in names]

    def prepare(self, index: Index) -> None:
        if self._terms:
            with suppress(git.GitError):
                self._refresh_commits(index)
            self._refresh_files(index)
            if self._model:
                self._embed(index, self._model)

    def quotes(self, index: Index, most: int) -> list[Quote]:
        scores = self._by_words(index)
        by_words = set(scores)
        cosines = self._cosines(index, self._model) if self._model and self._terms else {}
        nearest = sorted(cosines, key=cosines.__getitem__, reverse=True)[:_NEAREST]
        for p in {*scores, *(p for p in nearest if cosines[p] >= _LEAST_COSINE)}:
            scores[p] = scores.get(p, 0) + _WEIGHT_OF_MEANING * cosines.get(p, 0)
        ended = {each.path for each in index.select("NOT current AND source IN ('adr', 'rfc')")}
        found: dict[str, Found] = {}
        for p in sorted(scores, key=scores.__getitem__, reverse=True):
            columns = "kind, origin, text, line, last_line"
            text = Text(*index.execute(f"SELECT {columns} FROM passages WHERE p = ?", [p]).fetchone())
            if len(found) < most and text.origin not in ended:  # Copies of a text are shown once.
                found.setdefault(
                    " ".join(text.text.split()), Found(text, "words" if p in by_words else "meaning")
                )
        return quoted(index.root, list(found.values()), self._words)

    def _by_words(self, index: Index) -> dict[int, float]:
        """Score by BM25, by how much of the question a passage holds, and by whether it gives a reason."""
        if not self._terms:
            return {}
        rows = index.execute(
            f"SELECT p, -bm25(passage_stems, 1, {_WEIGHT_OF_CONTEXT}) AS score, origin, reason, length(text) "
            "FROM passage_stems(?) CROSS JOIN passages ON p = passage_stems.rowid "
            "ORDER BY score DESC, origin, line LIMIT ?",
            [" OR ".join(self._terms), _CANDIDATES],
        ).fetchall()
        [size] = index.execute("SELECT count(*) FROM passages").fetchone()
        held, total = dict.fromkeys((p for p, *_ in rows), 0.0), 0.0
        for term in self._terms:
            having = {p for (p,) in index.execute("SELECT rowid FROM passage_stems(?)", [term])}
            total += (weight := math.log(1 + size / (len(having) + 1)))
            for p in having.intersection(held):
                held[p] += weight
        # A passage that only its context matches is no answer, unless it gives a reason.
        query = f"words: ({' OR '.join(self._terms)})"
        matching = {p for (p,) in index.execute("SELECT rowid FROM passage_stems(?)", [query])}
        return {
            p: (_WEIGHT_OF_BM25 * score / rows[0][1] + (1 - _WEIGHT_OF_BM25) * share)
            * _promise(origin, reason, chars)
            for p, score, origin, reason, chars in rows
            if (share := held[p] / total) >= _LEAST_SHARE and (p in matching or reason)
        }

    def _refresh_commits(self, index: Index) -> None:
        head = f"{git.commit_id(index.root, 'HEAD')} {sorted(git_log.shallow_ends(index.root))[:1]}"
        if index.execute("SELECT 1 FROM passage_head WHERE head = ?", [head]).fetchone():
            return
        wanted = [] if head.startswith("None") else git_log.of_folder(index.root, limits.HISTORY_COMMITS)
        known = {origin for (origin,) in index.execute("SELECT origin FROM passages WHERE kind = 'commit'")}
        with index.transaction():
            index.execute("DELETE FROM passage_head")
            _replace(index, known.difference(wanted), [])
        for some in with_progress(
            [each for each in wanted if each not in known], self._notify, "commit messages", 1000
        ):
            read = commits.by_id(index.root, some).values()
            rows = _rows(Text("commit", each.id, commits.message_of(each)) for each in read)
            with index.transaction():
                _replace(index, some, rows)
        index.execute("REPLACE INTO passage_head (rowid, head) VALUES (1, ?)", [head])

    def _refresh_files(self, index: Index) -> None:
        known = dict(index.execute("SELECT path, stamp FROM passage_files").fetchall())
        listed = (path for path in files.quotable(index.root) if path.isprintable())
        stamps = {path: of_files([f"{index.root}/{path}"], settled_only=True) for path in listed}
        if outdated := [path for path, stamp in known.items() if stamp is None or stamp != stamps.get(path)]:
            with index.transaction():
                _replace(index, outdated, [])
                index.executemany("DELETE FROM passage_files WHERE path = ?", zip(outdated))
        unread = sorted(stamps.keys() - (known.keys() - set(outdated)))
        chosen = self._within_budget(index, unread)
        for some in with_progress(chosen, self._notify, "files", 5):
            rows = _rows(
                text for path in some for text in files.texts_in(path, files.content_of(index.root, path))
            )
            with index.transaction():
                _replace(index, some, rows)
                index.executemany(
                    "REPLACE INTO passage_files VALUES (?, ?)", [(it, stamps[it]) for it in some]
                )
        if left := len(unread) - len(chosen):
            self._notes.append(
                f"Not searched yet: {counted(left, 'file')} with fewer of these words. "
                "Each question reads more of them."
            )

    def _within_budget(self, index: Index, unread: list[str]) -> list[str]:
        """Choose the files to read now: all if they are few, or else those that fit the question best."""
        sizes = dict.fromkeys(unread, 0)
        for path in unread:
            with suppress(OSError):
                size = os.lstat(f"{index.root}/{path}").st_size
                sizes[path] = 0 if size > files.FILE_BYTES else size // 4 if files.is_document(path) else size
        if sum(sizes.values()) <= _BYTES_A_QUESTION:
            return unread
        starts = {stem.removesuffix("i") for stem in stems_of(self._words).values()}  # `retri` is in `retry`.
        counts = {}
        for [path] in with_progress(unread, self._notify, "files by their words", 1):
            content = files.content_of(index.root, path).lower()
            counts[path] = {start: count for start in starts if (count := content.count(start))}
        spread = Counter(start for each in counts.values() for start in each)

        def bm25(path: str) -> float:
            damping = 0.5 + sizes[path] / 20_000
            return sum(
                math.log(1 + len(unread) / spread[it]) * n / (n + damping) for it, n in counts[path].items()
            )

        room = _BYTES_A_QUESTION
        return [path for path in sorted(unread, key=bm25, reverse=True) if (room := room - sizes[path]) >= 0]

    def _embed(self, index: Index, model: Embedder) -> None:
        """Give vectors to the passages that the words find, and to some more of those that give a reason."""
        missing = index.execute(
            f"SELECT p, text FROM passages WHERE model IS NOT ?2 AND (reason > 0.5 OR p IN {_FIRST}) "
            f"ORDER BY p IN {_FIRST} DESC, reason DESC LIMIT ?3",
            [json.dumps(list(self._by_words(index))), model.identity, _VECTORS_A_QUESTION],
        ).fetchall()
        for some in with_progress(missing, self._notify, "passages by meaning", 20):
            rows = [(model.identity, model.vector(text[:2000]).tobytes(), p, text) for p, text in some]
            with index.transaction():
                index.executemany("UPDATE passages SET model = ?, vector = ? WHERE p = ? AND text = ?", rows)

    def _cosines(self, index: Index, model: Embedder) -> dict[int, float]:
        vectors = dict(index.execute("SELECT p, vector FROM passages WHERE model = ?", [model.identity]))
        return meaning.similarities(model, self._text, vectors)


def _promise(origin: str, reason: float, chars: int) -> float:
    """How likely a text is to explain anything. A few words seldom do, and nor do the steps of a test."""
    fullness = math.pow(min(1, chars / _FULL_CHARS), 0.15)
    return (1 + _WEIGHT_OF_REASON * reason) * fullness * (_WEIGHT_OF_TESTS if files.is_test(origin) else 1)


def _with_split_names(text: str) -> str:
    """Add the parts of each name such as `retryPolicy`, so that it is found whole and by its words."""
    names = re.findall(r"\b[A-Za-z]*[a-z][A-Z]\w*", text)
    return " ".join([text, *words_in(" ".join(names))])


def _rows(texts: Iterable[Text]) -> list[tuple[Text, float, str, str]]:
    return [
        (
            each,
            reason_in(each.text),
            indexed(_with_split_names(each.text)),
            "" if each.kind == "commit" else indexed(each.origin, _with_split_names(each.context)),
        )
        for each in texts
    ]


def _replace(index: Index, origins: Iterable[str], rows: Sequence[tuple[Text, float, str, str]]) -> None:
    """Put these rows in the place of all passages from these files or commits."""
    listed, among = [json.dumps(list(origins))], f"FROM passages WHERE origin IN {ranking.LISTED}"
    index.executemany(
        "DELETE FROM passage_stems WHERE rowid = ?", index.execute(f"SELECT p {among}", listed).fetchall()
    )
    index.execute(f"DELETE {among}", listed)
    for text, reason, own, context in rows:
        added = index.execute(
            "INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?, ?, NULL, NULL)", [*text[:5], reason]
        )
        index.execute(
            "INSERT INTO passage_stems (rowid, words, context) VALUES (?, ?, ?)",
            [added.lastrowid, own, context],
        )
