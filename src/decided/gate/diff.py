"""`diff`: what a branch or a release decided, weakened and touched."""

import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Annotated, cast

from msgspec import Struct
from msgspec.structs import asdict, replace

from decided.catalogue.copies import shown_once, wording
from decided.catalogue.locations import MISSION_DOCUMENTS
from decided.core import inputs, ledger, paths, secrets
from decided.core.arguments import Argument, StrPath
from decided.core.authority import is_an_agents
from decided.core.caller import Notify, ignore
from decided.core.decision import Decision, Lead
from decided.core.details import EVERYWHERE
from decided.core.errors import invalid
from decided.core.ledger import Ledger, Located
from decided.core.model import Status
from decided.core.rules import files_in_words, in_words, on_its_files
from decided.core.text import one_line, printable
from decided.gate import dependencies
from decided.gate.changes import Changes, copy_with_settings, no_merge_base, scratch_folder
from decided.gate.reading import Documents, mentions
from decided.gate.replies import (
    Diff,
    NewDependency,
    OldAndNew,
    PlaceToAnswer,
    Touched,
    TouchedLead,
    Weakening,
)
from decided.gate.verify import report_on
from decided.gate.written import Edited, edited_decisions
from decided.ledger.damage import Damage
from decided.ledger.earlier_questions import asked_before
from decided.ledger.mission import Mission
from decided.ledger.project import Project
from decided.ledger.store import Store, Walk
from decided.recall import names
from decided.recall.history import Tip
from decided.recall.in_documents import copies_of
from decided.recall.index import Index
from decided.recall.why import Why
from decided.rules.kinds import CHECKS
from decided.rules.search import is_ledger_file
from decided.support import git
from decided.support.moved_files import MovedFiles
from decided.support.root import find_root
from decided.support.settings import Settings
from decided.support.words import words

_MOST_FILES_SEARCHED = 300
"""Further files get no search for leads or earlier names, which costs some milliseconds a file."""
_LEADS_PER_FILE = 2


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
            missions = _with_base_folders(project, changes).missions()
            now = [each for each in missions if not changes or changes.touch_mission(Documents(each, ()))]
            then = changes.missions_at_base(now, scratch / "base") if changes else []
            edited = edited_decisions(project, changes, say) if changes else Edited([], [])
        except git.GitError as error:
            raise invalid("refs", f"Cannot read those commits: {error}. Fetch the whole history.") from None
        left_out = project.passed_over()
        ledgers = _Ledgers(then, now, left_out, say)
        report, comparison = report_on(project, changes, strict=False)
        counts = list(comparison.counts()) if comparison else []
        search = _TouchedSearch(project, Tip(top, head or "HEAD"), changes, say)
        added = dependencies.added(changes, say) if changes else []

        def ask(
            index: Index,
        ) -> tuple[_NetChange, list[NewDependency], tuple[list[Touched], list[TouchedLead]]]:
            net = _NetChange(*ledgers.with_documents(edited, index), ledgers, MovedFiles(top))
            own = {each.decision_id for each in (*net.decided, *(change.old for change in net.amended))}
            unexplained = [each for each in added if not dependencies.is_mentioned(index, each, own)]
            return net, unexplained, search.run(index, {each.decision_id for each in net.decided})

        net, unexplained, (touched, leads) = Index.query(
            project,
            ask,
            say,
            left_out=left_out,
            prepare=search.prepare,
            places=_places_worth_reading(project.settings, changes),
        )
        places = list(_places_to_answer(project, now, net.waiting))
        weakened = [each for each in net.weakened if not _is_asked_elsewhere(project, each)]
    found = Diff(
        base=base,
        head=head,
        weakened=[*report.weakened, *weakened],
        decided=sorted(net.decided, key=lambda each: not is_an_agents(each)),
        reversed=sorted(net.reversed, key=lambda each: not (each.new and is_an_agents(each.new))),
        replaced=net.replaced,
        waiting=net.waiting,
        places_to_answer=places,
        dependencies=unexplained,
        removed=net.removed,
        amended=net.amended,
        counts=counts,
        touched=touched,
        leads=leads,
        findings=report.findings,
        warnings=report.warnings,
        unreadable=left_out.named(),
    )
    return cast(Diff, _masked(found))


def _is_asked_elsewhere(project: Project, ended: Weakening) -> bool:
    """Whether this only ends a duplicate, of a question that still waits or stands."""
    mission = ended.kind == "question" and project.mission_containing((project.root / ended.path).parent)
    if mission and (record := (store := Store(mission)).ledger.get(ended.decision_id or "")):
        return bool(asked_before(project, store, record.entry))
    return False


def _places_to_answer(
    project: Project, missions: list[Mission], waiting: list[Decision]
) -> Iterator[PlaceToAnswer]:
    slugs = {each.mission_slug for each in waiting}
    markers = {
        decision_id: (each.path, each.line)
        for mission in missions
        if mission.slug in slugs
        for decision_id, places in mentions(mission, project.settings.documents).items()
        for each in reversed(places)
        if each.marker
    }
    for each in waiting:
        place = markers.get(each.decision_id, (each.document_path or each.path, each.line))
        yield PlaceToAnswer(each.decision_id, *place)


def _masked(value: object) -> object:
    """A diff is published in logs and comments, so it must not repeat a secret that a ledger holds."""
    if isinstance(value, list):
        return list(map(_masked, value))
    if not isinstance(value, Struct):
        return secrets.mask_within(value)
    fields = {name: _masked(each) for name, each in asdict(value).items()}
    if isinstance(value, Decision) and secrets.MASK in f"{fields['question']} {fields['options']}":
        # A recorded decision's keys are slugs of its text, in which no pattern would recognise a secret.
        slot_key = value.slot_key and value.slot_key.replace(value.input_key, secrets.MASK)
        fields |= {"input_key": secrets.MASK, "slot_key": slot_key}
    return replace(value, **fields)


def _commits(root: Path, refs: str) -> tuple[str | None, str | None]:
    """Return the merge base (None before the first commit) and the head (None for the work tree)."""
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
        fork = git.merge_base(root, tip, *bases)
        # An uncommitted merge has already brought the base's later commits into the work tree.
        if not named_head and (merging := git.under_way(root, "MERGE_HEAD")):
            later = git.merge_base(root, merging, *bases)
            fork = later if git.merge_base(root, fork, later) == fork else fork
        return fork, tip if named_head else None
    except git.GitError as error:
        raise no_merge_base("refs", base or "the default branch", error) from None


def _with_base_folders(project: Project, changes: Changes | None) -> Project:
    """Add the base's mission folders to the project, so that one dropped from the settings is still read."""
    then = (changes and changes.settings_at_base) or project.settings
    folders = tuple(dict.fromkeys(project.settings.mission_folders + then.mission_folders))
    return Project(project.root, replace(project.settings, mission_folders=folders))


def _copy_of_head(changes: Changes, head: str, folder: Path) -> Project:
    """Copy the head commit's missions, documents and changed files into `folder`, and return that project."""
    snapshot, project = copy_with_settings(changes.repository, head, folder)
    settings = _with_base_folders(project, changes).settings
    snapshot.take_documents(settings, changes.differing)
    snapshot.take_missions(settings, MISSION_DOCUMENTS)
    return project


def _places_worth_reading(settings: Settings, changes: Changes | None) -> list[str] | None:
    """The documents to index in a copy of the head. A mission's matters only if it names a changed file."""
    if not (changes and changes.head):
        return None
    code = (path for path in _searched(settings, changes.differing) if not path.endswith(".md"))
    # Each longer way to write a path holds one of these.
    written = {name for path in code for name, _ in [*names.of_path(path)][-3:]}
    documents = [f"{each}/*/{name}" for each in settings.mission_folders for name in MISSION_DOCUMENTS]
    naming = git.files_naming(changes.repository, changes.head, written, documents)
    return [*(changes.places_in_head or ()), *naming]


def _searched(settings: Settings, changed: Iterable[str]) -> list[str]:
    """The changed files that get a search for leads and earlier names."""
    specs = tuple(f"{folder}/" for folder in settings.mission_folders)
    return [printable(path) for path in changed if not path.startswith(specs)][:_MOST_FILES_SEARCHED]


class _Ledgers:
    """The decisions of the missions that changed, by id, so that a mission may be moved.

    A mission that is unreadable on either side is added to `left_out` and is not compared.
    """

    def __init__(
        self, then: Iterable[Mission], now: Iterable[Mission], left_out: Damage, notify: Notify
    ) -> None:
        walks = [Walk(missions, _read_whole) for missions in (then, now)]
        for walk in walks:
            left_out.update(walk.damage)
        for path, error in left_out.items():
            notify(f"The decisions of {path} were not compared. {error.message}")
        self.before, self.after = (
            {
                each: Located(ledger, each)
                for mission, ledger in walk.results.items()
                if mission.path not in left_out
                for each in ledger.listed()
            }
            for walk in walks
        )

    def with_documents(self, edited: Edited, index: Index) -> tuple[list[Decision], list[Decision]]:
        """Each side's decisions with those of the edited documents, and with whatever copies they have."""
        before, after = ([each.decision() for each in side.values()] for side in (self.before, self.after))
        compared = {*self.before, *self.after}
        paths = {each.path for each in (*edited.before, *edited.after)}
        unchanged = [
            each
            for each in copies_of(index, [*before, *after, *edited.before, *edited.after])
            if (each.decision_id not in compared if each.in_ledger else each.path not in paths)
        ]
        return (
            shown_once([*before, *edited.before, *unchanged]),
            shown_once([*after, *edited.after, *unchanged]),
        )


class _NetChange:
    """What differs between two sides."""

    def __init__(
        self, then: list[Decision], now: list[Decision], ledgers: _Ledgers, tree: MovedFiles
    ) -> None:
        self.decided: list[Decision] = []
        self.reversed: list[OldAndNew] = []
        self.replaced: list[OldAndNew] = []
        self.waiting: list[Decision] = []
        self.amended: list[OldAndNew] = []
        self.weakened: list[Weakening] = []
        self._ledgers, self._after = ledgers, {each.decision_id: each for each in now}
        earlier = _earlier_forms(then, now)
        later = {old.decision_id: self._after[new_id] for new_id, old in earlier.items()}
        self.removed = [each for each in then if each.decision_id not in later]
        for new in sorted(now, key=lambda each: each.created_at):
            self._compare(earlier.get(new.decision_id), new)
            if new.in_ledger and not new.written_status:
                self.weakened += _abandoned_question(earlier.get(new.decision_id), new)
        for old in then:
            if old.rules and old.in_force:
                same = later.get(old.decision_id)
                self.weakened += _weakened_rules(old, self._latest(same) if same else None, tree)

    def _latest(self, decision: Decision) -> Decision:
        """The decision that now stands in this one's place, by the ledger's links or by documents'."""
        located = self._ledgers.after.get(decision.decision_id)
        if located and not decision.written_status:
            last = ledger.in_force(*located).decision()
            decision = self._after.get(last.decision_id, last)
        return [decision, *ledger.with_successors(decision.superseded_by or "", self._after.get)][-1]

    def _compare(self, old: Decision | None, new: Decision) -> None:
        if not new.current:
            successor = self._latest(new)
            if new.final_answer and not new.is_markdown and not (old and old.status.final):
                self.replaced.append(OldAndNew(new, successor if successor.current else None))
            elif old and old.current and (old.status.final or new.withdrawn or new.written_status):
                # A document that ends a decision may keep no answer, so show the one that it had.
                ended = replace(new, final_answer=new.final_answer or old.final_answer)
                self.reversed.append(OldAndNew(ended, successor if successor.current else None))
            elif not old and new.written_status == "rejected":
                self.decided.append(new)
            return
        is_news = not (old and old.current and _verdict(old) == _verdict(new))
        if is_news and new.status is Status.RESOLVED:
            self.decided.append(new)
        elif is_news and not new.status.final:
            self.waiting.append(new)
        if old and is_news and old.in_force:  # A revert or an edit has changed it under its own id.
            self.reversed.append(OldAndNew(old, new))
        elif old and not is_news and OldAndNew(old, new).changed_fields:
            self.amended.append(OldAndNew(old, new))


def _verdict(decision: Decision) -> tuple[Status, str | None]:
    """Its status and its answer. A document states its choice in one sentence, and the rest is detail."""
    if not (decision.is_markdown and decision.final_answer):
        return decision.status, decision.final_answer
    return decision.status, " ".join(words(re.split(r"(?<=\w\w[.!])\s", decision.final_answer)[0]))


def _earlier_forms(then: list[Decision], now: list[Decision]) -> dict[str, Decision]:
    """Map each id to that decision as it was. If it was moved or imported, it is known by its words."""
    before, ids = {each.decision_id: each for each in then}, {each.decision_id for each in now}
    gone = {wording(each): each for each in then if not each.in_ledger and each.decision_id not in ids}
    found = ((new, before.get(new.decision_id) or gone.pop(wording(new), None)) for new in now)
    return {new.decision_id: old for new, old in found if old}


def _abandoned_question(old: Decision | None, new: Decision) -> Iterator[Weakening]:
    """Report a question that the change cancels or withdraws, whether asked before the base or since."""
    # Withdrawing an answer adds an entry that is created and canceled at once. That entry is no question.
    was_asked = new.created_at != new.resolved_at or not new.supersedes
    if was_asked and (new.status is Status.CANCELED or new.withdrawn) and not (old and old.status.final):
        verb, reason = "Withdrawn" if new.withdrawn else "Canceled", new.ended_because or new.rationale
        detail = f"{verb}: '{one_line(new.title, 160)}', because: {one_line(reason or '', 200)}"
        yield Weakening("question", detail, new.path, decision_id=new.decision_id)


def _weakened_rules(old: Decision, new: Decision | None, tree: MovedFiles) -> Iterator[Weakening]:
    """Report each rule of `old` that its successor `new` lacks, and the files that the others have lost."""
    kept = [rule for rule in old.rules if new and new.in_force and rule in new.rules]
    lost = [f"no longer {rule}" for rule in old.rules if rule not in kept]
    had, has = old.files, new.files if new else []
    if on_its_files(kept) and (now := paths.included(has)):
        left = _outside(paths.included(had) or [EVERYWHERE], now)
        if left := [each for each in left if tree.has(each) or _outside([tree.moved(each) or each], now)]:
            rules = in_words(on_its_files(kept), "no longer ")
            lost.append(f"{rules} in {files_in_words(left)}. It applies to {files_in_words(has)}")
    excusable = [rule for rule in kept if not CHECKS[rule.kind].needs_its_path]
    for each in _outside(paths.excluded(has), paths.excluded(had)) if excusable else ():
        lost.append(f"{in_words(excusable, 'no longer ')} in {each}, which is now left out")
    cause = ". An agent reopened it" if new and new.status is Status.OPEN and is_an_agents(new) else ""
    for each in lost:
        detail = one_line(f"'{one_line(old.title, 160)}' {each}", 700) + cause
        yield Weakening("rule", detail, (new or old).path, decision_id=old.decision_id)


def _outside(patterns: Iterable[str], others: Collection[str]) -> list[str]:
    return [each for each in patterns if not any(paths.is_within(each, other) for other in others)]


def _read_whole(ledger: Ledger) -> Ledger:
    """Read every details file now, not on demand, so that damage in one shows during the walk."""
    ledger.records()
    return ledger


class _TouchedSearch:
    """Finds the standing decisions and the leads that concern the changed files."""

    def __init__(self, project: Project, tip: Tip, changes: Changes | None, notify: Notify) -> None:
        changed = [*changes.differing, *changes.untracked] if changes else []
        self._root = tip.repository
        self._paths = [printable(path) for path in changed if not is_ledger_file(project, path)]
        self._searched = set(_searched(project.settings, changed))
        self._why = Why(project, _LEADS_PER_FILE if self._searched else 0, notify, only_strong=True, tip=tip)
        self.prepare = self._why.prepare if self._searched else None

    def run(self, index: Index, leaving_out: Collection[str]) -> tuple[list[Touched], list[TouchedLead]]:
        """`leaving_out` holds the ids that the change itself decided."""
        touched: dict[str, Touched] = {}
        guessed: dict[str, TouchedLead] = {}
        for path in self._paths:
            declared, leads = _about(index, self._root, self._why if path in self._searched else None, path)
            for decision in declared:
                if decision.in_force and decision.decision_id not in leaving_out:
                    touched.setdefault(decision.decision_id, Touched(decision, [])).files.append(path)
            for lead in () if path.endswith(".md") else leads:  # A changelog cites decisions of every kind.
                guessed.setdefault(lead.decision_id, TouchedLead(**asdict(lead), files=[])).files.append(path)
        others = (lead for lead in guessed.values() if lead.decision_id not in {*leaving_out, *touched})
        return list(touched.values()), sorted(others, key=lambda lead: -len(lead.files))


def _about(index: Index, root: Path, search: Why | None, path: str) -> tuple[list[Decision], list[Lead]]:
    if search is None:
        return index.fetch(index.concerning([path], work_tree=root)), []
    found = search.about(index, [path], None, None)
    return found.decisions, found.leads
