"""`diff`: what a branch or a release decided."""

import re
from pathlib import Path
from typing import Annotated, cast

from msgspec import Struct
from msgspec.structs import asdict, replace

from decided.catalogue.locations import is_named_for_records
from decided.core import inputs, secrets
from decided.core.arguments import Argument
from decided.core.caller import Notify, ignore
from decided.core.decision import Decision
from decided.core.errors import invalid
from decided.gate.changes import Changes, copy_with_settings, no_merge_base, scratch_folder
from decided.gate.diff_ledgers import LedgerChanges
from decided.gate.diff_replies import Diff
from decided.gate.reading import Documents
from decided.gate.touched import touched_by
from decided.gate.verify import report_on
from decided.ledger.project import Project
from decided.recall.history import Tip
from decided.support import git
from decided.support.moved_files import MovedFiles
from decided.support.root import StrPath, find_root


def diff_decisions(
    root: StrPath | None,
    refs: Annotated[
        str | None,
        Argument(
            "BASE compares the work tree with where it forked from that ref, by default the default branch. "
            "BASE..HEAD compares two commits.",
            "BASE[..HEAD]",
        ),
    ] = None,
    *,
    notify: Notify | None = None,
) -> Diff:
    """Say what a branch or a release decided, reversed, left waiting and touched."""
    top, say = find_root(root), notify or ignore
    if git.git_dir(top) is None:
        raise invalid("root", f"{top} has no commits to compare. Run this in a git repository.")
    base, head = _commits(top, inputs.optional_key("refs", refs) or "")
    with scratch_folder() as scratch:
        try:
            changes = Changes(top, base, head, scratch / "head" if head else None) if base else None
            project = _copy_of_head(changes, head, scratch / "head") if changes and head else Project(top)
            missions = _in_either_settings(project, changes).missions()
            now = [each for each in missions if not changes or changes.touch_mission(Documents(each, ()))]
            then = changes.missions_at_base(now, scratch / "base") if changes else []
        except git.GitError as error:
            raise invalid("refs", f"Cannot read those commits: {error}. Fetch the whole history.") from None
        left_out = project.passed_over()
        ledgers = LedgerChanges(then, now, left_out, MovedFiles(top), say)
        report = report_on(project, changes, strict=False)
        changed = [*changes.differing, *changes.untracked] if changes else []
        made = {decision.decision_id for decision in ledgers.decided}
        touched, leads = touched_by(project, Tip(top, head or "HEAD"), changed, made, left_out, say)
    found = Diff(
        base=base,
        head=head,
        weakened=[*report.weakened, *ledgers.weakened],
        decided=ledgers.decided,
        reversed=ledgers.reversed,
        waiting=ledgers.waiting,
        removed=ledgers.removed,
        amended=ledgers.amended,
        touched=touched,
        leads=leads,
        findings=report.findings,
        warnings=report.warnings,
        unreadable=left_out.named(),
    )
    return cast(Diff, _masked(found))


def _masked(value: object) -> object:
    """A diff is published in logs and comments, so it must not repeat a secret that a ledger holds."""
    if isinstance(value, list):
        return list(map(_masked, value))
    if not isinstance(value, Struct):
        return secrets.mask_within(value)
    fields = {name: _masked(each) for name, each in asdict(value).items()}
    if isinstance(value, Decision) and secrets.MASK in f"{fields['question']} {fields['options']}":
        # A recorded decision's keys are made from its words, in a spelling that no pattern knows.
        slot_key = value.slot_key and value.slot_key.replace(value.input_key, secrets.MASK)
        fields |= {"input_key": secrets.MASK, "slot_key": slot_key}
    return replace(value, **fields)


def _commits(root: Path, refs: str) -> tuple[str | None, str | None]:
    """The merge base, or None before the first commit; and the head, or None for the work tree."""
    base, *named_head = re.split(r"\.\.\.?", refs.strip(), maxsplit=1)
    head = named_head[0] or "HEAD" if named_head else "HEAD"
    try:
        bases = [base] if base else git.default_branch(root)
        if (tip := git.commit_id(root, head)) is None:
            if refs:
                raise invalid(
                    "refs", f"'{head}' names no commit. Check the name; in CI, fetch the whole history."
                )
            return None, None
        if not bases:
            raise invalid(
                "refs", "There is no default branch to compare with. Name one: `decided diff BASE`."
            )
        return git.merge_base(root, tip, *bases), tip if named_head else None
    except git.GitError as error:
        raise no_merge_base("refs", base or "the default branch", error) from None


def _in_either_settings(project: Project, changes: Changes | None) -> Project:
    """The project with the base's mission folders too. One that the settings leave out is still there."""
    then = (changes and changes.settings_at_base) or project.settings
    folders = tuple(dict.fromkeys(project.settings.mission_folders + then.mission_folders))
    return Project(project.root, replace(project.settings, mission_folders=folders))


def _copy_of_head(changes: Changes, head: str, folder: Path) -> Project:
    """The missions, the ADRs and the changed files."""
    snapshot, project = copy_with_settings(changes.repository, head, folder)
    settings = _in_either_settings(project, changes).settings
    places = [*settings.mission_folders, *(settings.decision_folders or ()), *changes.differing]
    snapshot.take(places, lambda path: any(map(is_named_for_records, path.split("/")[:-1])))
    return project
