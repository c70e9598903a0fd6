"""Leads: decisions that are worth reading but are no sure hit, from the ledger and from documents.

No score can tell a decision that answers a question from one that only shares its subject. So there is no
threshold: the nearest few are always given, for the caller to judge. See ADR/0013-leads.md.
"""

from collections.abc import Iterable, Iterator
from itertools import islice

from decided.core import inputs
from decided.core.caller import Notify, ignore
from decided.core.decision import Basis, Decision, Lead
from decided.core.text import one_line
from decided.recall import in_documents, meaning, ranking
from decided.recall.in_documents import FIRST_NUMBER
from decided.recall.index import Index
from decided.recall.ranking import Scope

_QUESTION_CHARS, _ANSWER_CHARS = 200, 300
_WEIGHT_OF_WORDS = 0.15
"""What the best word match adds to a cosine similarity. Set on the tuning half of precedent_quality.py."""
_HEAD_START_IN_WORDS, _HEAD_START_IN_MEANING = 0.3, 0.15
"""The bonus for a ledger's decision. Documents often hold ten times as many, which would crowd it out."""


class Finder:
    """Finds one call's leads. Give its `prepare` to `Index.query`, and use it inside that query."""

    def __init__(self, most: int, notify: Notify | None, *, by_meaning: bool = True) -> None:
        self.most = inputs.lead_count(most)
        self._notify = notify or ignore
        self._model = meaning.model(self._notify) if most and by_meaning else None

    def prepare(self, index: Index) -> None:
        if self.most:
            in_documents.refresh(index, self._notify)
        if self._model:
            meaning.embed_what_is_new(index, self._model, self._notify)

    def near(
        self,
        index: Index,
        text: str,
        in_words: dict[int, float],
        scope: Scope,
        shown: list[Decision],
    ) -> list[Lead]:
        """Return the leads nearest to a text, except those `shown`. `in_words` holds the BM25 scores."""
        best = max(in_words.values(), default=1) or 1
        scores = {n: score / best for n, score in in_words.items()}
        ranked = _best_first(scores, _HEAD_START_IN_WORDS)
        by_words = ranked[: self.most + len(shown)] if self._model else ranked
        if self._model:
            cosines = meaning.cosines(
                index, self._model, text, scope, self.most + ranking.CANDIDATES, also=scores
            )
            scores = {n: cosine + _WEIGHT_OF_WORDS * scores.get(n, 0) for n, cosine in cosines.items()}
            ranked = _best_first(scores, _HEAD_START_IN_MEANING)
        leads = (lead_for(index, n, "words" if n in by_words else "meaning") for n in ranked)
        return first_new(leads, shown, self.most)

    def of_words(self, index: Index, text: str, scope: Scope, shown: list[Decision]) -> list[Lead]:
        """Return the leads for a search. Each of its words also matches as a prefix."""
        if not self.most:
            return []
        terms = ranking.terms_of(text, as_prefixes=True)
        counts = dict.fromkeys(terms, 0) if scope.ledger is None else ranking.counts_in_ledger(index, terms)
        in_words = ranking.by_words(index, counts, scope, ranking.CANDIDATES + self.most + len(shown))
        return self.near(index, text, in_words, scope, shown)


def first_new(leads: Iterable[Lead], shown: list[Decision], most: int) -> list[Lead]:
    return list(islice(_without_repeats(leads, map(as_lead, shown)), most))


def as_lead(decision: Decision, basis: Basis = "words") -> Lead:
    answer = " or ".join(rival.final_answer or "" for rival in decision.rivals) or decision.final_answer or ""
    return Lead(decision.decision_id, *_cut(decision.title, answer), decision.path, None, basis)


def lead_for(index: Index, n: int, basis: Basis) -> Lead:
    if n < FIRST_NUMBER:
        return as_lead(index.fetch([n])[0], basis)
    question, answer, path, line = index.execute(
        "SELECT question, answer, path, line FROM written WHERE n = ?", [n]
    ).fetchone()
    return Lead(None, *_cut(question, answer), path, line, basis)


def _best_first(scores: dict[int, float], head_start: float) -> list[int]:
    return sorted(scores, key=lambda n: scores[n] + (head_start if n < FIRST_NUMBER else 0), reverse=True)


def _cut(question: str, answer: str) -> tuple[str, str]:
    return one_line(question, _QUESTION_CHARS), one_line(answer, _ANSWER_CHARS)


def _without_repeats(leads: Iterable[Lead], shown: Iterable[Lead]) -> Iterator[Lead]:
    """Yield each question and answer once. A spec's clarification often repeats the ledger word for word."""
    seen = {(lead.question.casefold(), lead.answer.casefold()) for lead in shown}
    for lead in leads:
        if (texts := (lead.question.casefold(), lead.answer.casefold())) not in seen:
            seen.add(texts)
            yield lead
