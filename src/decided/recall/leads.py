"""Leads: decisions that may answer a question, but share too few of its words to be a sure hit.

No score can tell a decision that answers a question from one that only shares its subject. A score can tell
noise, and that is left out. See ADR/0013-leads.md.
"""

from collections.abc import Iterable, Iterator
from itertools import islice

from decided.core import inputs
from decided.core.caller import Notify, ignore
from decided.core.decision import Basis, Decision, Lead
from decided.core.text import one_line
from decided.recall import meaning, ranking
from decided.recall.filters import Conditions
from decided.recall.index import Index
from decided.recall.ranking import Candidates

_QUESTION_CHARS, _ANSWER_CHARS = 200, 300
_WEIGHT_OF_WORDS, _HEAD_START = 0.15, 0.15
"""What the best word match adds to a cosine similarity, and what being in the ledger does."""
_LEAST_OVERLAP, _LEAST_COSINE = 0.17, 0.2
"""Below both, a decision is noise. These figures were set on the tuning halves of the benchmarks."""


class Finder:
    """Finds one call's leads. Give its `prepare` to `Index.query`, and use it inside that query."""

    def __init__(self, most: int, notify: Notify | None, *, by_meaning: bool = True) -> None:
        self.most = inputs.lead_count(most)
        self._notify = notify or ignore
        self._model = meaning.model(self._notify) if most and by_meaning else None

    def prepare(self, index: Index) -> None:
        if self._model:
            meaning.embed_what_is_new(index, self._model, self._notify)

    def near(
        self, index: Index, text: str, in_words: Candidates, scope: Conditions, shown: list[Decision]
    ) -> list[Lead]:
        """Return the leads nearest to a text, except those `shown`."""
        ranked = [n for n in in_words.scores if in_words.overlaps[n].weight >= _LEAST_OVERLAP]
        by_words = ranked[: self.most + len(shown)] if self._model else ranked
        if self._model:
            most, best = self.most + ranking.CANDIDATES, max(in_words.scores.values(), default=1) or 1
            cosines = meaning.cosines(index, self._model, text, scope, most, also=in_words.scores)
            in_ledger = ranking.within(index, cosines, scope)
            scores = {
                n: cosine + _WEIGHT_OF_WORDS * in_words.scores.get(n, 0) / best + _HEAD_START * in_ledger[n]
                for n, cosine in cosines.items()
                if cosine >= _LEAST_COSINE or n in ranked
            }
            ranked = sorted(scores, key=scores.__getitem__, reverse=True)
        leads = (as_lead(index.fetch([n])[0], "words" if n in by_words else "meaning") for n in ranked)
        return first_new(leads, shown, self.most)

    def of_words(self, index: Index, text: str, scope: Conditions, shown: list[Decision]) -> list[Lead]:
        """Return the leads for a search. Each of its words also matches as a prefix."""
        if not self.most:
            return []
        terms, most = ranking.terms_of(text, as_prefixes=True), self.most + len(shown) + 5
        return self.near(index, text, ranking.candidates(index, terms, scope, most), scope, shown)


def first_new(leads: Iterable[Lead], shown: list[Decision], most: int) -> list[Lead]:
    return list(islice(_without_repeats(leads, map(as_lead, shown)), most))


def as_lead(decision: Decision, basis: Basis = "words") -> Lead:
    answer = " or ".join(rival.final_answer or "" for rival in decision.rivals) or decision.final_answer or ""
    question, answer = one_line(decision.title, _QUESTION_CHARS), one_line(answer, _ANSWER_CHARS)
    return Lead(decision.decision_id, question, answer, decision.path, decision.line, basis)


def _without_repeats(leads: Iterable[Lead], shown: Iterable[Lead]) -> Iterator[Lead]:
    """Yield each question and answer once. Several missions may have decided the same."""
    seen = {(lead.question.casefold(), lead.answer.casefold()) for lead in shown}
    for lead in leads:
        if (texts := (lead.question.casefold(), lead.answer.casefold())) not in seen:
            seen.add(texts)
            yield lead
