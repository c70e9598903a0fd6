"""Telling whether a text gives a reason, and cutting it to the sentences that matter."""

import re
from collections.abc import Collection

from decided.core.text import one_line
from decided.recall.names import words_in
from decided.support.stems import stems_of

_STATES_A_REASON = re.compile(
    r"\b(?:because|since(?! v?\d)|so that|so (?:we|it|they|the)|otherwise|in order (?:to|for)|due to"
    r"|(?:the|this|that|for \w+) reasons?|rationale(?=\*| is| for)|therefore|hence|as (?:it|this|they|we)"
    r"|to (?:avoid|prevent|ensure|make sure)|work.?arounds?|on purpose|deliberate(?:ly)?"
    r"|intentional(?:ly)?|why|this (?:avoids|prevents|ensures|allows|way)|or else|trade.?off|by design)\b"
)
_HINTS_AT_A_REASON = re.compile(
    r"\b(?:instead|rather than|however|but|would|cannot|can't|must|need(?:s|ed)?|avoid\w*|prevent\w*|caus\w+"
    r"|ensur\w+|allows?|to (?:allow|keep|support|make)|\w*compatib\w+|we (?:do|don't|want|have)|prefer\w*"
    r"|problems?|breaks?|no longer|important|recommend\w*|should(?: not|n't)|mean(?:s|ing) that)\b"
)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+(?![a-z])|(?<=\u3002)|\n\s*\n|\n(?=\s*[-*] )")
_SHOWN_CHARS = 480


def reason_in(text: str) -> float:
    """How plainly a text gives a reason, from 0 to 1, going by English wording."""
    text = text.lower()
    return 1 if _STATES_A_REASON.search(text) else min(len(set(_HINTS_AT_A_REASON.findall(text))), 2) / 3


def cut(text: str, asked: Collection[str], *, keep_first: bool) -> str:
    """Keep the sentences that have the `asked` words or give a reason, on one line. `…` marks each gap.

    `keep_first` is for a commit's message, whose subject always stays.
    """
    sentences = [one_line(each, _SHOWN_CHARS) for each in _SENTENCE_END.split(text) if each.strip()]
    stems = stems_of({*asked, *words_in(text), *words_in(" ".join(sentences))})
    wanted = {stems[word] for word in asked}
    shares = [
        len(wanted & {stems[word] for word in words_in(each)}) / (len(wanted) or 1) for each in sentences
    ]

    def worth(n: int) -> float:
        if n == 0 and keep_first:
            return 10
        # A reason often follows the sentence that names its subject.
        return 2 * shares[n] + (shares[n - 1] if n else 0) + 0.7 * reason_in(sentences[n])

    # A later sentence of a list item can mislead without the first, which names its subject.
    opening = _item_openings(text)
    kept, room = set[int](), _SHOWN_CHARS + 80 * keep_first
    for n in sorted(range(len(sentences)), key=worth, reverse=True):
        if keep_first and n and sentences[n].startswith("* ") and not (shares[n] or reason_in(sentences[n])):
            continue  # A squashed pull request lists every step, down to "Linting".
        added = {n, opening[n]} - kept
        if (size := sum(len(sentences[each]) for each in added)) > room:
            break
        kept |= added
        room -= size
    parts = []
    for n, sentence in enumerate(sentences):
        if n in kept:  # A commit's subject has no full stop to part it from the body.
            is_open = n == 0 and keep_first and len(sentences) > 1 and sentence[-1] not in ".!?:"
            parts.append(sentence + "." * is_open)
        elif n == 0 or n - 1 in kept:
            parts.append("…")
    return " ".join(parts)


def _item_openings(text: str) -> list[int]:
    """For each sentence, the number of the one that opens its list item, or else its own."""
    openings: list[int] = []
    for paragraph in re.split(r"\n\s*\n", text):
        item = None
        for sentence in filter(str.strip, _SENTENCE_END.split(paragraph)):
            item = len(openings) if re.match(r"\s*[-*] ", sentence) else item
            openings.append(len(openings) if item is None else item)
    return openings
