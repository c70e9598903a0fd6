"""Each feature as it is shown: its facts, its story, and a title and summary if no model wrote them."""

import re
from collections import Counter
from collections.abc import Iterator
from operator import attrgetter

from decided.core.text import counted, one_line
from decided.core.times import stamp_of
from decided.features import titles
from decided.features.history import is_bot
from decided.features.key_decisions import step_of
from decided.features.members import Members
from decided.features.model import UNPLACED, CodeChange, FeatureLog, Wording
from decided.features.replies import Feature, FeatureStatus, Step
from decided.features.topics import Topics
from decided.support.masking import mask

_CO_AUTHOR = re.compile(r"(?im)^co-authored-by: *([^<\n]*[^<\s]) *<(?!noreply@)([^>\n]*)>")


def summarise(feature_id: str, own: Members, log: FeatureLog, topics: Topics) -> tuple[Feature, list[Step]]:
    changes, wording = own.changes, log.features.get(feature_id, Wording())
    story = [_step(change, log) for change in changes]
    people = Counter([name for step in story for name in step.people])
    story += _followers(own)
    story.sort(key=attrgetter("at"))
    paths = [path for path, _ in own.paths.most_common(5)]
    begun = min(story[0].at, stamp_of(changes[0].started)) if story else stamp_of(0)
    feature = Feature(
        feature_id=feature_id,
        title="Changes in no feature"
        if feature_id == UNPLACED
        else wording.title or title_of(own, wording, topics),
        summary=wording.summary or (_summary(changes, paths) if changes else "No change is unplaced."),
        status=_status(own),
        mission_slug=own.mission.mission if own.mission else None,
        pull_requests=sorted({change.number for change in changes if change.number}),
        commits=[commit.sha for change in changes for commit in change.commits],
        decisions=list(own.decisions),
        people=_distinct_names([name for name, _ in people.most_common()]),
        started_at=stamp_of(own.mission.started) if own.mission else begun,
        changed_at=story[-1].at if story else stamp_of(0),
        key_decisions=wording.key_decisions,
        paths=paths,
        written_by_model=wording.summary is not None,
        kind="area" if wording.is_area else "feature",
    )
    return feature, story


def title_of(own: Members, wording: Wording, topics: Topics) -> str:
    """Its mission's name, or for an area its part of the code, or the title of the change that began it."""
    if own.mission:
        title = own.mission.title
    elif wording.area and len(own.changes) > 1:
        title = _leading_topic(own.changes, topics) or titles.best_of(own.changes)
    else:
        title = titles.best_of(own.changes) or _leading_topic(own.changes, topics)
    # Mask before cutting: the title may go to the model, and a cut secret might not be recognised.
    return one_line(mask(title) if len(title) > 100 else title, 100) or "Untitled"


def _leading_topic(changes: list[CodeChange], topics: Topics) -> str:
    """The topic that leads in most of the changes."""
    sample = (topics.of_changes([each]) for each in changes[:: len(changes) // 20 + 1])
    leads = Counter(next(iter(vector)) for vector in sample if vector)
    return topics.spelled(leads.most_common(1)[0][0]) if leads else ""


def _status(own: Members) -> FeatureStatus:
    """A feature's status. Merging only its mission's spec does not count as shipping it."""
    states = {change.state for change in own.changes}
    if "open" in states:
        return FeatureStatus.IN_PROGRESS
    for change in own.changes:
        only_documents = own.mission and change.paths and own.paths.keys().isdisjoint(change.paths)
        if change.state == "merged" and not only_documents:
            return FeatureStatus.SHIPPED
    return FeatureStatus.ABANDONED if "closed" in states else FeatureStatus.IN_PROGRESS


def _summary(changes: list[CodeChange], paths: list[str]) -> str:
    work = [change for change in changes if change.state != "planned"]
    if not work:
        return "Nothing has been committed for it yet."
    where = f", mostly to {' and '.join(paths[:2])}" if paths else ""
    first, last = (one_line(change.title, 80) for change in (work[0], work[-1]))
    span = f', from "{first}" to "{last}"' if len(work) > 1 else ""
    return f"{counted(len(work), 'change')}{where}{span}."


def _step(change: CodeChange, log: FeatureLog) -> Step:
    method = placement.method if (placement := log.placements.get(change.key)) else "none"
    at, title, state, people = stamp_of(change.ended), change.title, change.state, _people(change)
    if state == "planned":
        return Step(at, "mission", change.mission or "", title, method)
    if change.number:
        url = change.url if change.url and change.url.startswith("https://") else None
        return Step(at, "pull_request", f"#{change.number}", title, method, state, change.branch, people, url)
    if change.branch and not change.key.startswith("commit:"):
        return Step(
            at, "branch", change.branch, title, method, state, counted(len(change.commits), "commit"), people
        )
    return Step(at, "commit", change.commits[-1].sha[:12], title, method, state, None, people)


def _people(change: CodeChange) -> tuple[str, ...]:
    """The authors of a change. Whoever only merged it is left out."""
    if len(change.commits) == 1 and (only := change.commits[0]).author and not only.body:
        return (only.author,)
    names = {commit.author: None for commit in change.commits if commit.author and len(commit.parents) < 2}
    for commit in change.commits:
        if commit.body:
            names |= {
                name: None for name, address in _CO_AUTHOR.findall(commit.body) if not is_bot(name, address)
            }
    return tuple(names) if names or not change.author else (change.author,)


def _distinct_names(names: list[str]) -> list[str]:
    """Each name once, ignoring case, since a login is often a person's name in lower case."""
    spellings = {name.casefold(): name for name in sorted(names, reverse=True)}
    return list(dict.fromkeys(spellings[name.casefold()] for name in names))


def _followers(own: Members) -> Iterator[Step]:
    for link in {link.conversation_id: link for link in reversed(own.links)}.values():
        did = "made the commit" if link.method == "committed" else "edited the files just before"
        title = f'A conversation with {link.harness} {did}: "{one_line(link.change.title, 80)}"'
        yield Step(stamp_of(link.at - 1), "conversation", link.conversation_id, title, link.method)
    yield from (step_of(decision, method) for decision, method in own.decisions.values())
