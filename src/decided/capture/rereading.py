"""Comparing what the model finds in a conversation that has grown with what it found there before."""

from collections.abc import Callable

from decided.capture import quotes
from decided.capture.ledger_questions import comparable
from decided.capture.replies import Item
from decided.capture.turns import Turn
from decided.support.words import words


def cite_alike(one: Item, other: Item) -> bool:
    return any(quotes.overlap(a.quote, b.quote) for a in one.citations for b in other.citations)


def _is_mostly_alike(one: Item, other: Item) -> bool:
    """Whether two of these three are the same: a quote, the first turn, and half of the words."""
    ours, theirs = (_words(f"{each.question} {each.answer}") for each in (one, other))
    share_words = 2 * len(ours & theirs) >= min(len(ours), len(theirs)) > 0
    return sum((cite_alike(one, other), one.ts == other.ts, share_words)) >= 2


_SIGNS_OF_SAMENESS: tuple[Callable[[Item, Item], bool], ...] = (
    lambda one, other: one.id == other.id,
    lambda one, other: comparable(one.question) == comparable(other.question),
    lambda one, other: one.ts == other.ts and cite_alike(one, other),
    _is_mostly_alike,
)


def paired(found: list[Item], stored: list[Item]) -> list[tuple[Item, Item | None]]:
    """Each found decision, with the stored item for the same decision if there is one.

    The surest sign is tried on all of them first, so that a weak likeness cannot take another's item.
    """
    earlier: dict[int, Item] = {}
    for obsolete in (False, True):
        free = [old for old in stored if old.obsolete == obsolete]
        for is_same in _SIGNS_OF_SAMENESS:
            for number, item in enumerate(found):
                old = next((old for old in free if is_same(item, old)), None)
                if old and number not in earlier:
                    earlier[number] = old
                    free.remove(old)
    return [(item, earlier.get(number)) for number, item in enumerate(found)]


def revises(item: Item, old: Item, turns: list[Turn]) -> bool:
    """Whether later turns changed the choice, and not only the model's wording of it."""
    old_turns = {quotes.turn_of(citation, turns) or citation.turn for citation in old.citations}
    cited = {citation.turn for citation in item.citations}
    if comparable(item.answer) == comparable(old.answer) or max(cited) <= max(old_turns):
        return False
    # The model is asked to cite only the later turns for a change, but may tell it by what is now rejected.
    rejected, rejected_before = (_words(" ".join(each.options[1:])) for each in (item, old))
    once_chosen = (_words(old.answer) - rejected_before) & rejected
    return cited.isdisjoint(old_turns) or 2 * len(once_chosen) >= len(rejected) > 0


def _words(text: str) -> set[str]:
    return {word for word in words(text) if len(word) > 2}
