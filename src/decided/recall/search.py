"""`search` and `why`, and the helpers that other queries of the index share with them."""

from collections.abc import Callable, Sequence
from typing import Annotated, Unpack

from msgspec.structs import replace

from decided.core import inputs, limits
from decided.core.arguments import Argument, Leads, Limit, OnlyMission, StrPath
from decided.core.caller import Notify
from decided.core.errors import invalid
from decided.core.limits import DEFAULT_LEADS
from decided.ledger.damage import Damage
from decided.ledger.project import Project
from decided.recall.filters import FilterArguments, Filters, takes_filters, where
from decided.recall.index import Index
from decided.recall.leads import Finder
from decided.recall.replies import Matches
from decided.support.words import phrase
from decided.support.words import words as words_of

DEFAULT_LIMIT = 50
_RANK = "bm25(words, 4, 3, 1, 1, 3, 0.5) * iif(current AND NOT proposed, 1, 0.5)"


@takes_filters
def search(
    root: StrPath | None,
    words: Annotated[str, Argument("Each must start a word of the decision.", "WORDS")],
    mission: OnlyMission = None,
    *,
    limit: Limit = DEFAULT_LIMIT,
    leads: Leads = DEFAULT_LEADS,
    notify: Notify | None = None,
    **filters: Unpack[FilterArguments],
) -> Matches:
    """Find the decisions that hold all of some words, best first."""
    project, expression, limit = Project(root), every_word("words", words), inputs.limit(limit)
    wanted = Filters(project.root, **filters)
    within, finder = mission_path(project, mission), Finder(leads, notify)

    def ask(index: Index) -> Matches:
        scope = wanted.as_sql(index, within)
        condition, values = where({"words MATCH ?": [expression]} | scope)
        source = f"FROM words CROSS JOIN decisions ON n = words.rowid WHERE {condition}"
        most = -1 if limit is None else min(limit, 2**31)
        rows = index.execute(f"SELECT n {source} ORDER BY {_RANK}, created_at DESC LIMIT ?", [*values, most])
        found = index.fetch([n for (n,) in rows])
        total = len(found)
        if total == most:
            total = index.execute(f"SELECT count(*) {source}", values).fetchone()[0]
        # If the limit hides matches, they would come back as leads.
        near = [] if total > len(found) else finder.of_words(index, words, scope, found)
        return Matches(len(found), total, found, leads=near)

    return matches(project, ask, within, notify, finder.prepare) if expression else Matches(0, 0, [])


def why(
    root: StrPath | None,
    wanted: Sequence[str],
    mission: str | None = None,
    *,
    limit: int | None = DEFAULT_LIMIT,
    leads: int = DEFAULT_LEADS,
    notify: Notify | None = None,
) -> Matches:
    """The current decisions about these paths, the closest first, and then the rules for all files."""
    from decided.recall.why import Why

    project, most = Project(root), inputs.limit(limit)
    within = mission_path(project, mission)
    search = Why(project, leads, notify, with_general_rules=True)
    return matches(
        project, lambda index: search.about(index, wanted, within, most), within, notify, search.prepare
    )


def matches(
    project: Project,
    ask: Callable[[Index], Matches],
    within: str | None,
    notify: Notify | None,
    prepare: Callable[[Index], object],
) -> Matches:
    """Run `ask` on the index, and add the missions that could not be searched to its reply."""
    found = Index.query(project, ask, notify, left_out=(left_out := Damage()), within=within, prepare=prepare)
    return replace(found, unreadable=left_out.named())


def every_word(field: str, text: str) -> str:
    """Build a full-text query that requires every word, as a prefix. It is empty if there are no words."""
    wanted = dict.fromkeys(words_of(inputs.text(field, text)))
    if len(wanted) > limits.LIST_ITEMS:
        raise invalid(
            field, f"{field} is over the limit of {limits.LIST_ITEMS} words. Try `decided precedent`."
        )
    return " ".join(f"{phrase(word)}*" for word in wanted)


def mission_path(project: Project, handle: str | None) -> str | None:
    return None if handle is None else project.mission(handle).path
