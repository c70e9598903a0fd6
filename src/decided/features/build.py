"""Building or updating the feature log, and grouping the linked changes. Each feature keeps its id."""

import re
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import pairwise

import msgspec
from msgspec.structs import replace

from decided.capture import projects, traces
from decided.core.arguments import StrPath
from decided.core.caller import Notify, ignore
from decided.core.errors import invalid
from decided.core.times import stamp_of
from decided.features import gathering, history, placing, store
from decided.features.gathering import Link, Material
from decided.features.model import UNPLACED, CodeChange, FeatureLog, Placement
from decided.features.profiles import Profiles
from decided.features.replies import BuildReply, Method
from decided.features.stories import members, summarise
from decided.features.topics import Topics
from decided.ledger.project import Project
from decided.support import git
from decided.support.sqlite import Db, transaction

Correction = Callable[[FeatureLog, Material], object]
_MODEL_INTERVAL = 3600
_MENTION = re.compile(
    r"(?i)(?:\b(fix\w*|clos\w+|resolv\w+|refs?|see|issue|of|towards?):? +)?(?<![\w&/])#(\d{1,9})\b"
)
_MOST_MENTIONS, _MOST_SHARING = 3, 8
"""Links beyond these are ignored: release notes, long conversations and tracking issues span features."""
_Tie = tuple[CodeChange, CodeChange, Method]


def build_features(
    root: StrPath | None,
    *,
    use_model: bool = True,
    dry_run: bool = False,
    clock: Callable[[], float] = time.time,
    notify: Notify | None = None,
) -> BuildReply:
    """Bring the feature log up to date.

    Args:
        root: The repository's root. None finds it as the command line does.
        use_model: Ask a model too, if the project allows it.
        dry_run: Store and send nothing, and estimate what would be sent.
        clock: Gives the time in seconds.
        notify: Called with each message for the user, such as progress or a warning.
    """
    return build(Project(root), int(clock()), notify, use_model=use_model, dry_run=dry_run)


def build(
    project: Project,
    now: int,
    notify: Notify | None,
    *,
    use_model: bool,
    dry_run: bool = False,
    online: bool = True,
    scheduled: bool = False,
    correct: Correction | None = None,
) -> BuildReply:
    """Build the log. A `scheduled` build stops early if nothing changed. `correct` applies a manual edit."""
    reply, say = BuildReply(dry_run=dry_run), notify or ignore
    registered = projects.at(projects.list_projects().projects, project.root)
    if git.git_dir(project.root) is None:
        raise invalid("root", f"{project.root} has no history to read. Run this in a git repository.")
    with store.editing(project.root, dry_run=dry_run) as db, _explaining_git_errors(project):
        log = store.load(db, "log", FeatureLog)
        if online and (remotes := git.remotes(project.root)):
            from decided.features import github

            github.update(db, remotes, now, reply, say)
        tips = history.tips_of(project.root)
        agent_traces = traces.read(registered.name, say, dry_run=dry_run) if registered else []
        inputs = gathering.digest(project, db, tips, agent_traces) if scheduled else ""
        if scheduled and (now - log.asked_at < _MODEL_INTERVAL or (inputs and inputs == log.advised)):
            use_model = False
        if inputs and inputs == log.inputs and not use_model:
            return reply
        material = gathering.gather(project, db, log, tips, agent_traces, reply, say)
        before = {key: placement.feature for key, placement in log.placements.items()}
        _inherit_placements(log, material.changes)
        if correct:
            correct(log, material)
        topics = Topics(material.changes, project.settings.mission_folders)
        groups, methods = _linked_groups(material.changes, material.missions, material.links, log.placements)
        placing.place(log, groups, methods, topics)
        if use_model and registered and registered.mine and not registered.paused:
            from decided.features.adviser import BuildState
            from decided.features.model_steps import advise

            profiles = Profiles.of_features(log, topics)
            if advise(db, registered, BuildState(log, material, groups, topics, profiles, now), reply, say):
                log.advised = inputs
        elif use_model:
            reply.notes.append("No model was asked. `decided project add --llm` allows that, at your cost.")
        _redirect_emptied_features(log, before, material.changes)
        log.inputs = inputs
        built = store.LastBuild(
            *store.whereabouts(project.root), tips.branches.get(tips.trunk, []), stamp_of(now)
        )
        _publish(db, log, material, topics, built, reply)
    return reply


def _publish(
    db: Db, log: FeatureLog, material: Material, topics: Topics, built: store.LastBuild, reply: BuildReply
) -> None:
    everyone, rows = members(log, material, topics), []
    for feature_id, own in everyone.items():
        feature, story = summarise(feature_id, own, log, topics)
        text = "\n".join([feature.title, feature.summary, *(step.title for step in story)])
        rows.append((feature_id, *map(msgspec.json.encode, (feature, own.paths, story)), text))
    reply.count, reply.changes = len(rows) - 1, sum(change.state != "planned" for change in material.changes)
    reply.unplaced = len(everyone[UNPLACED].changes)
    with transaction(db):
        db.execute("DELETE FROM features")
        db.executemany("INSERT INTO features (id, head, paths, story, words) VALUES (?, ?, ?, ?, ?)", rows)
        db.execute("DELETE FROM survivors")
        redirects = {each: UNPLACED for each in log.features if each not in everyone}
        redirects |= {merged: redirects.get(survivor, survivor) for merged, survivor in log.survivors.items()}
        db.executemany("INSERT INTO survivors VALUES (?, ?)", redirects.items())
        store.save(db, "log", log)
        store.save(db, "origin", built)
        if reply.model_calls:
            db.execute("DELETE FROM answers")


@contextmanager
def _explaining_git_errors(project: Project) -> Iterator[None]:
    try:
        yield
    except git.GitError as error:
        message = f"Cannot read the history of {project.root}: {error}. Check it with `git log`."
        raise invalid("root", message) from None


def _linked_groups(
    changes: list[CodeChange], missions: dict[str, str], links: list[Link], placements: dict[str, Placement]
) -> tuple[list[list[CodeChange]], dict[str, Method]]:
    """The groups of linked changes, oldest first, and the kind of evidence that linked each change.

    `missions` gives a change's mission by its key. Two missions are never joined. A change that a person
    placed is joined only by changes that have no feature yet.
    """
    by_key = {change.key: change for change in changes}
    joined: dict[str, _Group] = {}
    methods: dict[str, Method] = {}
    for one, other, method in _ties(by_key, missions, links):
        mine, theirs = (
            joined.get(each.key) or _Group(each, placements.get(each.key)) for each in (one, other)
        )
        if one is not other and mine is not theirs and mine.may_join(theirs):
            larger, smaller = (mine, theirs) if len(mine.keys) >= len(theirs.keys) else (theirs, mine)
            larger.take(smaller)
            joined.update(dict.fromkeys([larger.keys[0], *smaller.keys], larger))
            methods.setdefault(one.key, method)
            methods.setdefault(other.key, method)
    ordered: dict[object, list[CodeChange]] = {}
    for change in changes:
        ordered.setdefault(joined.get(change.key, change.key), []).append(change)
    return list(ordered.values()), methods


class _Group:
    def __init__(self, change: CodeChange, placement: Placement | None) -> None:
        self.keys = [change.key]
        self._placed = placement is not None
        self._pinned = placement is not None and placement.pinned
        self._anchored = self._pinned or change.mission is not None

    def may_join(self, other: "_Group") -> bool:
        would_move = (self._pinned or other._pinned) and self._placed and other._placed
        return not (would_move or (self._anchored and other._anchored))

    def take(self, other: "_Group") -> None:
        self.keys += other.keys
        self._placed |= other._placed
        self._pinned |= other._pinned
        self._anchored |= other._anchored


def _ties(by_key: dict[str, CodeChange], missions: dict[str, str], links: list[Link]) -> Iterator[_Tie]:
    """Yield each pair of linked changes with the kind of evidence, the strongest kind first."""
    for key, slug in missions.items():
        yield by_key[key], by_key[f"mission:{slug}"], "mission"
    stacked = [change for change in by_key.values() if change.base]
    former = {key: change for change in by_key.values() for key in change.was} if stacked else {}
    for change in stacked:
        if base := by_key.get(change.base or "") or former.get(change.base or ""):
            yield change, base, "stack"
    by_conversation: dict[object, list[CodeChange]] = {}
    for link in links:
        by_conversation.setdefault(link.conversation_id, []).append(link.change)
    yield from _chained(by_conversation, "conversation")
    issues: dict[object, list[CodeChange]] = {}
    mentions = [
        (change, _mentioned(change))
        for change in by_key.values()
        if "#" in change.title or "#" in change.body
    ]
    times = Counter(number for _, found in mentions for number in found)
    for change, found in mentions:
        for number, introduced in found.items():
            if f"pr:{number}" in by_key and times[number] <= _MOST_SHARING:
                yield change, by_key[f"pr:{number}"], "mention"
            elif introduced:
                issues.setdefault(number, []).append(change)
    yield from _chained(issues, "mention")


def _chained(sharers: dict[object, list[CodeChange]], method: Method) -> Iterator[_Tie]:
    for changes in sharers.values():
        if len(changes) <= _MOST_SHARING:
            yield from ((later, earlier, method) for earlier, later in pairwise(changes))


def _mentioned(change: CodeChange) -> dict[int, bool]:
    """Map each `#number` in the change's text to whether a word such as "fixes" marks it as a reference."""
    text = re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", f"{change.title}\n{change.body}")
    found = {
        int(number): bool(word) for word, number in _MENTION.findall(text) if int(number) != change.number
    }
    return found if len(found) <= _MOST_MENTIONS else {}


def _inherit_placements(log: FeatureLog, changes: list[CodeChange]) -> None:
    """Give each change its placement from the last build, or that of the branch or commit it came from."""
    if not (old := log.absent | log.placements):
        return
    gone = log.placements.keys() - {change.key for change in changes}
    amended = {key.rpartition(":")[0]: key for key in gone if key.startswith("commit:")}
    log.placements = {}
    for change in changes:
        if change.key not in old and (earlier := amended.pop(change.key.rpartition(":")[0], None)):
            change.was += (earlier,)
        known = [old[key] for key in (change.key, *change.was) if key in old]
        # A guess from a title is dropped once the paths are known.
        known = [each for each in known if each.method != "title" or not change.paths]
        if known:
            best = next((each for each in known if each.pinned), known[0])
            log.placements[change.key] = replace(best, feature=log.survivors.get(best.feature, best.feature))
    log.absent = {key: placement for key, placement in old.items() if key not in log.placements}


def _redirect_emptied_features(
    log: FeatureLog, before: dict[str, str], changes: Iterable[CodeChange]
) -> None:
    """Redirect the id of a feature that has lost all its changes to the feature that got most of them."""
    alive = {placement.feature for placement in log.placements.values()}
    went: dict[str, Counter[str]] = {}
    for change in changes if before else ():
        if (now := log.placements.get(change.key)) and now.feature != UNPLACED:
            for old in {before.get(key, "") for key in (change.key, *change.was)} - alive:
                went.setdefault(old, Counter())[now.feature] += 1
    log.merge({old: went[old].most_common(1)[0][0] for old in went.keys() & log.features.keys()})
