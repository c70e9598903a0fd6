"""`features build`, `list`, `show`, `move` and `merge`."""

from typing import Annotated

import typer

from decided.api.verbs import VERBS
from decided.cli import options as shared
from decided.cli.calls import Call
from decided.cli.failures import unwind_when_ended
from decided.cli.groups import Command, group
from decided.cli.options import flag, text_option
from decided.cli.output import name_unreadable, note, print_json, reply, table
from decided.core import times
from decided.core.text import counted, one_line
from decided.features import corrections, queries
from decided.features.build import build_features
from decided.features.model import UNPLACED
from decided.features.replies import BuildReply, Feature, ShownFeature, Step

features_app = group(
    "features",
    "Group pull requests, commits, missions and conversations into features.",
    [
        Command("build", "Commands", "features:build"),
        Command("list", "Commands", "features:list_", verb=VERBS["features_list"]),
        Command("show", "Commands", "features:show", verb=VERBS["features_show"]),
        Command("move", "Commands", "features:move"),
        Command("merge", "Commands", "features:merge"),
    ],
    example="decided features build",
)

_ABOUT_AREAS = "An area holds changes that belong to no feature but touch the same part of the code."
FeatureId = Annotated[str, typer.Argument(metavar="ID", help="The feature's id, or its first 6 characters.")]


def build(
    *,
    no_llm: shared.NoModel = False,
    dry_run: Annotated[bool, flag("--dry-run", "Store nothing and ask no model; count the calls.")] = False,
    root: shared.Root = None,
    as_json: shared.Json = False,
) -> None:
    """Make the feature log, or take in what is new. It is private, and changes nothing in the repository.

    \b
    decided features build --dry-run
    """
    unwind_when_ended()
    done = build_features(root, use_model=not no_llm, dry_run=dry_run, notify=note)
    reply(done, as_json, _built, "run this again without --dry-run." if dry_run else "decided features list")


def list_(
    call: Call,
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[WORDS]...", help="Only features that match, best first.")
    ] = None,
) -> None:
    """\b
    decided features list retry timeout
    decided features list --status in_progress
    """
    call.given["words"] = " ".join(words or ())
    found = call.run()
    if call.as_json:
        print_json(found)
    elif found.features:
        shown = found.features if words else sorted(found.features, key=lambda each: each.kind == "area")
        rows = [row for feature in shown for row in _rows(feature)]
        table(("Feature", "Begun", "Status", "Commits", "Decisions", "Title"), rows)
        if any(feature.kind == "area" for feature in found.features):
            note(_ABOUT_AREAS)
        name_unreadable(found.unreadable)
    elif not queries.is_built(call.root):
        note("There is no feature log yet. Make it with `decided features build`.")
    else:
        note("No feature matches. `decided features build` takes in what is new.")


def show(call: Call) -> None:
    """\b
    decided features show ID
    """
    call.reply(_shown)


def move(
    names: Annotated[
        list[str],
        typer.Argument(
            metavar="CHANGE... [ID]", help="Pull requests, commits, branches or missions; then the feature."
        ),
    ],
    *,
    new: Annotated[
        str | None, text_option("--new", "Move them to a new feature with this title.", "TITLE")
    ] = None,
    root: shared.Root = None,
    as_json: shared.Json = False,
) -> None:
    """Move changes to another feature, or with the id `unplaced` out of all. No later build undoes it.

    \b
    decided features move 123 ID
    decided features move 123 4f2a9c1 --new 'Gift cards'
    """
    moved, target = (names, None) if new is not None else (names[:-1], names[-1])
    feature = corrections.move_to_feature(root, moved, target, new=new)
    reply(feature, as_json, lambda f: f"Moved {counted(len(moved), 'change')} to {f.feature_id}: {f.title}")


def merge(
    feature_id: FeatureId,
    into: Annotated[str, typer.Argument(metavar="INTO", help="The feature that stays.")],
    *,
    root: shared.Root = None,
    as_json: shared.Json = False,
) -> None:
    """Merge one feature into another, to which its id then leads. No later build undoes it.

    \b
    decided features merge ID INTO
    """
    survivor = corrections.merge_features(root, feature_id, into)
    reply(survivor, as_json, lambda f: f"Merged into {f.feature_id}: {f.title}")


def _rows(feature: Feature) -> list[tuple[str, ...]]:
    """A feature's row, and one for each step that matched."""
    counts = str(len(feature.commits)), str(len(feature.decisions))
    status = "area" if feature.kind == "area" else feature.status
    return [
        (feature.feature_id, times.shown(feature.started_at)[:10], status, *counts, feature.title),
        *(("", "", "", "", "", f"- {step.ref} {step.title}") for step in feature.matches),
    ]


def _built(done: BuildReply) -> str:
    made = (
        f"{counted(done.count, 'feature')} from {counted(done.changes, 'change')}, {done.unplaced:,} unplaced"
    )
    lines = [
        *done.notes,
        f"{'Would have ' if done.dry_run else ''}{made}; read {counted(done.new_commits, 'new commit')}.",
    ]
    if done.dry_run and done.model_calls:
        cost = f"about {counted(done.model_calls, 'model call')}, sending about {done.tokens:,} tokens"
        return "\n".join([*lines, f"A build makes {cost}. --json shows the text."])
    if done.model_calls:
        lines.append(f"Made {counted(done.model_calls, 'model call')}; see `decided costs`.")
    return "\n".join(lines)


def _shown(feature: ShownFeature) -> str:
    facts = [feature.feature_id]
    if feature.feature_id != UNPLACED:
        facts.append("an area" if feature.kind == "area" else feature.status.replace("_", " "))
    if feature.mission_slug:
        facts.append(f"mission {feature.mission_slug}")
    lines = [one_line(feature.title), ", ".join(facts), "", feature.summary]
    if feature.kind == "area":
        lines.append(_ABOUT_AREAS)
    if feature.people:
        lines.append(f"Built by {one_line(', '.join(feature.people))}.")
    if feature.key_decisions:
        lines += ["", "Key decisions"]
    for each in feature.key_decisions:
        lines.append(f"- {each.text} ({each.decision_id})" if each.decision_id else f"- {each.text}")
    return "\n".join([*lines, "", *map(_step, feature.story)])


def _step(step: Step) -> str:
    state = None if step.state in ("merged", "resolved") else step.state
    notes = one_line(", ".join(filter(None, [*step.people, state])))
    answer = (
        f" -> {one_line(step.detail, 100)}" if step.detail and step.kind in ("decision", "captured") else ""
    )
    what = f"{step.kind.replace('_', ' ')} {step.ref}: {one_line(step.title, 140)}{answer}"
    return f"{times.shown(step.at)[:10]}  {what}{f' ({notes})' if notes else ''}"
