"""Finding a question under other keys, in its mission, `general` and the charter, without the index.

`open` must stay quick, so another mission is parsed only if its bytes have the question's words.
"""

import os
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path

from decided.core import limits
from decided.core.decision import Decision
from decided.core.errors import DecisionError
from decided.core.model import Entry, Flow
from decided.core.questions import is_same_question, waiting_or_standing
from decided.ledger.mission import DECISIONS, GENERAL, INDEX, Mission
from decided.ledger.project import Project
from decided.ledger.store import Store
from decided.support import files

_MOST = 5


def asked_before(project: Project, own: Store, asked: Entry) -> list[Decision]:
    """The other decisions that wait or stand on this question. A damaged mission is passed over."""
    words = re.findall(r"[a-z0-9]+", asked.question.lower())
    letters, found = _letters(asked.question), list[Decision]()
    for store in (own, *_stores_with(project, own, words, asked.input_key)):
        is_searched_whole = store is own or store.mission.slug == GENERAL
        with suppress(DecisionError):
            held = (
                waiting_or_standing(store.ledger, entry.decision_id)
                for entry in store.entries()
                if (_letters(entry.question) == letters or entry.input_key == asked.input_key)
                and (is_searched_whole or entry.origin_flow == Flow.CHARTER)
                and entry.decision_id != asked.decision_id
                and is_same_question(entry, asked)
            )
            others = (each for each in dict.fromkeys(held) if each and each != asked.decision_id)
            found += map(store.ledger.decision, islice(others, _MOST))
    return found[:_MOST]


@lru_cache(maxsize=20_000)
def _letters(question: str) -> str:
    """What two questions in the same words have in common. A batch compares each with all before it."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", question).casefold()))


def _stores_with(project: Project, own: Store, words: list[str], key: str) -> Iterator[Store]:
    if own.stored_elsewhere is None:  # The calls of a batch share one store, and so one reading.
        own.stored_elsewhere = dict(_general_and_charter(project, own.mission))
    for mission, stored in own.stored_elsewhere.items():
        if f'"{key.lower()}"'.encode() in stored or all(word.encode() in stored for word in words):
            with suppress(DecisionError):
                yield Store(mission)


def _general_and_charter(project: Project, own: Mission) -> Iterator[tuple[Mission, bytes]]:
    """Yield `general` and each mission whose index has a charter question, with their entries' bytes."""
    for parent in project.parents:
        for name in files.names_in(project.root, parent):
            folder = f"{parent}/{name}/{DECISIONS}"
            if name != own.folder.name and os.path.exists(folder if name == GENERAL else f"{folder}/{INDEX}"):
                with suppress(DecisionError):
                    path = Path(folder)
                    names = files.names_in(project.root, path) if name == GENERAL else [INDEX]
                    wanted = (each for each in names if each.endswith(".json"))
                    stored = b"".join(
                        filter(None, files.read_each(project.root, path, wanted, limits.LEDGER_FILE_BYTES))
                    )
                    if (name == GENERAL or b'"charter"' in stored) and (mission := project.named(name)):
                        yield mission, stored.lower()
