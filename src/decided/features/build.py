"""`features build`: gather, place, ask the model if it may be asked, and publish in one transaction."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import msgspec

from decided.capture import projects, traces
from decided.core.caller import Notify, ignore
from decided.core.errors import invalid
from decided.core.times import stamp_of
from decided.features import continuity, evidence, gathering, history, placing, store
from decided.features.gathering import Material
from decided.features.members import members
from decided.features.model import UNPLACED, FeatureLog
from decided.features.profiles import Profiles
from decided.features.replies import BuildReply
from decided.features.stories import summarise
from decided.features.topics import Topics
from decided.ledger.project import Project
from decided.support import git
from decided.support.root import StrPath
from decided.support.sqlite import Db, transaction

Correction = Callable[[FeatureLog, Material], object]

_BETWEEN_CALLS = 3600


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
    """A `scheduled` build stops early if nothing has changed. `correct` makes a person's placements."""
    reply, say = BuildReply(dry_run=dry_run), notify or ignore
    registered = projects.at(projects.list_projects().projects, project.root)
    if git.git_dir(project.root) is None:
        raise invalid("root", f"{project.root} has no history to read. Run this in a git repository.")
    with store.editing(project.root, dry_run=dry_run) as db, _asking_git(project):
        log = store.load(db, "log", FeatureLog)
        if online and (remotes := git.remotes(project.root)):
            from decided.features import github

            github.update(db, remotes, now, reply, say)
        tips = history.tips_of(project.root)
        followed = traces.read(registered.name, say, dry_run=dry_run) if registered else []
        inputs = gathering.digest(project, db, tips, followed) if scheduled else ""
        if scheduled and (now - log.asked_at < _BETWEEN_CALLS or (inputs and inputs == log.advised)):
            use_model = False
        if inputs and inputs == log.inputs and not use_model:
            return reply
        material = gathering.gather(project, db, log, tips, followed, reply, say)
        before = {key: placement.feature for key, placement in log.placements.items()}
        continuity.inherit(log, material.changes)
        if correct:
            correct(log, material)
        topics = Topics(material.changes, project.settings.mission_folders)
        groups, methods = evidence.groups(material.changes, material.missions, material.links, log.placements)
        placing.place(log, groups, methods, topics)
        if use_model and registered and registered.mine and not registered.paused:
            from decided.features.adviser import BuildState
            from decided.features.steps import advise

            profiles = Profiles.of_features(log, topics)
            if advise(db, registered, BuildState(log, material, groups, topics, profiles, now), reply, say):
                log.advised = inputs
        elif use_model:
            reply.notes.append("No model was asked. `decided project add --llm` allows that, at your cost.")
        continuity.note_survivors(log, before, material.changes)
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
        leads = {each: UNPLACED for each in log.features if each not in everyone}
        leads |= {merged: leads.get(survivor, survivor) for merged, survivor in log.survivors.items()}
        db.executemany("INSERT INTO survivors VALUES (?, ?)", leads.items())
        store.save(db, "log", log)
        store.save(db, "origin", built)
        if reply.model_calls:
            db.execute("DELETE FROM answers")


@contextmanager
def _asking_git(project: Project) -> Iterator[None]:
    try:
        yield
    except git.GitError as error:
        message = f"Cannot read the history of {project.root}: {error}. Check it with `git log`."
        raise invalid("root", message) from None
