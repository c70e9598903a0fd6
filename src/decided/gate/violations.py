"""Checking the code against the rules of current decisions."""

import shlex
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from msgspec.structs import replace

from decided.core import limits
from decided.core.decision import Decision
from decided.core.details import Details
from decided.core.errors import DecisionError
from decided.core.findings import Kind, Severity
from decided.core.model import Status
from decided.core.paths import escaped, excluded
from decided.core.rules import RULE_KINDS, Rule, as_options, files_in_words, in_words
from decided.core.text import one_line
from decided.gate.changes import Changes, scratch_folder
from decided.gate.decisions import in_step, successors
from decided.gate.replies import Finding, FixAction, RuleCount, Weakening
from decided.gate.weakening import files_out_of_reach
from decided.ledger.mission import Mission
from decided.ledger.project import Project
from decided.rules.kinds import CHECKS
from decided.rules.search import RuleSearch, Violation, in_force, to_report
from decided.rules.trees import Tree, WorkTree
from decided.support import git
from decided.support.work_tree import Listing


class ViolationCheck:
    """Finds what breaks a rule. With `changed`, only what is new to the rule's files counts.

    The attributes are complete only after `findings` has been exhausted.
    """

    def __init__(self, project: Project, missions: list[Mission], changed: Changes | None) -> None:
        self._project, self._missions, self._changed = project, missions, changed
        self.unreadable: list[tuple[Mission, DecisionError]] = []
        self.weakened: list[Weakening] = []
        self.older_than_their_rule: list[Finding] = []
        """What already existed at the base, and breaks a rule that the change adds."""
        self.comparison: Comparison | None = None

    def findings(self) -> Iterator[Finding]:
        by_mission = {}
        for mission in self._missions:
            try:
                by_mission[mission] = in_force(mission)
            except DecisionError as error:
                self.unreadable.append((mission, error))
        followed = in_step(
            self._project, [each for own in by_mission.values() for each in own], self._changed
        )
        yield from self._switched_off(followed)
        standing = {each.path: each for each in followed if each.in_force}
        by_mission = {
            mission: [standing[each.path] for each in own if each.path in standing]
            for mission, own in by_mission.items()
        }
        if not (decisions := [decision for held in by_mission.values() for decision in held]):
            return
        changed, holder = self._changed, next(mission for mission, held in by_mission.items() if held)
        search = RuleSearch(self._project, decisions, changed.repository if changed else None)
        tree = changed.after if changed else WorkTree(self._project.root)
        yield from (_unusable(*each) for each in search.faulty)
        try:
            if changed:
                compared = Comparison(
                    self._project, search, changed, *_amended(self._project, by_mission, changed)
                )
                older = list(compared.older())
                # Code may follow its rule later, but a check that was never there is most likely a typo.
                unlinked = [each for each in older if CHECKS[each.rule.kind].needs_its_path]
                found: Iterable[Violation] = [*compared.new, *unlinked]
                self.older_than_their_rule = _violated(each for each in older if each not in unlinked)
                self.comparison = compared
                self.weakened += (_excused(each) for each in compared.new if each.excused)
                self.weakened += [
                    *files_out_of_reach(self._project, search, changed),
                    *compared.edited_checks(),
                ]
            else:
                found = search.in_tree(tree)
            yield from _violated(found)
            for decision, rule in search.held:
                if not changed or _bears_on(changed, self._project, search, decision, rule):
                    yield from _without_effect(search, decision, rule, tree)
        except DecisionError as error:
            self.unreadable.append((holder, error))
        self.unreadable += [(holder, error) for error in search.unread]

    def _switched_off(self, followed: list[Decision]) -> Iterator[Finding]:
        """Report a rule that its document has ended without saying so."""
        for each in followed:
            if each.superseded_by:
                yield from self._not_carried_over(each)
            elif (path := each.document_path) and self._is_edited(each):
                if each.written_status == "removed":
                    cause = f"{path} no longer has that decision"
                elif each.state == Status.OPEN:
                    cause = f"its status in {path} is not one that is known"
                else:
                    continue
                detail = f"'{one_line(each.title, 160)}' {in_words(each.rules, 'no longer ')}, since {cause}"
                yield _rule_finding(each, Kind.RULE_WITHOUT_EFFECT, detail, _withdrawal(each))

    def _not_carried_over(self, old: Decision) -> Iterator[Finding]:
        """A superseding document often reverses the choice, so a person must say whether the rules go on."""
        chain = successors(self._project, old, self._changed)
        lost = [rule for rule in old.rules if not any(rule in each.rules for each in chain)]
        if lost and chain and chain[-1].in_force and any(map(self._is_edited, [old, *chain])):
            new = chain[-1]
            detail = (
                f"'{one_line(old.title, 160)}' {in_words(lost, 'no longer ')}, since "
                f"{new.document_path or new.decision_id} supersedes it. Carry that over, or end it with: "
                f"{_withdrawal(old)}"
            )
            had = Details.holding(new.rules, new.files)
            needed = had.with_rules_of(Details.holding(lost, old.files)).minus(had)
            fix = shlex.join(["decided", "amend", new.decision_id, *as_options(lost, needed.files)])
            yield _rule_finding(old, Kind.RULE_WITHOUT_EFFECT, detail, fix)

    def _is_edited(self, decision: Decision) -> bool:
        path = decision.document_path or decision.path
        return not self._changed or self._changed.touch(self._project.root / path)


def _withdrawal(decision: Decision) -> str:
    return shlex.join(["decided", "withdraw", decision.decision_id, "--rationale", "<why it ends>"])


class Comparison:
    """The violations on both sides of a change. `amended` and `at_base` are what `_amended` returns."""

    def __init__(
        self,
        project: Project,
        search: RuleSearch,
        changed: Changes,
        amended: list[Decision],
        at_base: list[Decision],
    ) -> None:
        self._project, self._search, self._changed = project, search, changed
        self._amended = amended
        self._before = self._search_for(at_base)
        # A check may change behind a link or in a submodule, where git does not list it.
        self._checks = [path for path in search.needed_files if changed.touch(project.root / path)]
        self._listed = Listing([*changed.differing, *self._checks], changed.untracked, [])
        self._found = list(search.in_tree(changed.after, self._listed))
        self.new = sorted(self._new(), key=lambda each: (each.path, each.line or 0))

    def older(self) -> Iterator[Violation]:
        """Yield what breaks only a new rule, and was there before. A rule may precede the code."""
        new = {(each.decision.path, each.path, each.line or each.rule) for each in self.new}
        for each in self._search_for(self._amended).in_tree(self._changed.after) if self._amended else ():
            origin = self._changed.origins.get(each.path, each.path)
            had_rule = any(rule == each.rule for _, rule in self._before.covering(origin))
            if not had_rule and (each.decision.path, each.path, each.line or each.rule) not in new:
                yield each

    def edited_checks(self) -> Iterator[Weakening]:
        """Report each check that the base relied on, if the change touches its file."""
        amended, old = {each.path for each in self._amended}, {rule for _, rule in self._before.held}
        for path in self._checks:
            for decision, rule in self._search.held:
                if (
                    rule.path == path
                    and CHECKS[rule.kind].needs_its_path
                    and (rule in old or decision.path not in amended)
                ):
                    detail = f"This file changes, and '{one_line(decision.title, 160)}' {rule}"
                    yield Weakening("check", detail, path, decision_id=decision.decision_id)

    def counts(self) -> Iterator[RuleCount]:
        """Count the violations of each rule that is new or amended, or whose count the change has moved."""
        changed, amended = self._changed, {each.path for each in self._amended}
        now, then = _counted(self._found), _counted(self._search.in_tree(changed.before, self._listed))
        moving = [
            (d, rule)
            for d, rule in self._search.held
            if d.path in amended or now[d.path, rule] != then[d.path, rule]
        ]
        if not moving:
            return
        old = {(decision.decision_id, rule): decision for decision, rule in self._before.held}
        earlier = [(old.get((decision.decision_id, rule), decision), rule) for decision, rule in moving]
        # Each decision stands in once for each of its rules, since the base may have had only some of them.
        first, last = (
            self._search_for(
                [
                    replace(decision, path=str(n), **Details.holding([rule]).for_reply(RULE_KINDS))
                    for n, (decision, rule) in enumerate(side)
                ]
            )
            for side in (earlier, moving)
        )
        before, after = _counted(first.in_tree(changed.before)), _counted(last.in_tree(changed.after))
        for n, (decision, rule) in enumerate(moving):
            was, has = before[str(n), rule], after[str(n), rule]
            if was != has or (has and decision.path in amended):
                yield RuleCount(decision, *rule, was, has)

    def _new(self) -> Iterator[Violation]:
        """Compare each changed file's violations with those of the file that it came from."""
        changed, by_path = self._changed, dict[str, list[Violation]]()
        for each in self._found:
            by_path.setdefault(each.path, []).append(each)
        origins = {path: changed.origin_of(path) for path in by_path}
        had: dict[str, Counter[tuple[Rule, str]]] = {}
        for file in changed.before.read(set(origins.values())):
            now, then = (Counter(e.identity for e in it.in_file(file)) for it in (self._search, self._before))
            had[file.path] = now | then
        # Match old lines to the original file first, and only then to its copies.
        for path in sorted(by_path, key=lambda path: origins[path] != path):
            left = had.setdefault(origins[path], Counter())
            is_a_copy = origins[path] != path and origins[path] not in changed.deleted
            for each in _likeliest_old_first(by_path[path], left, changed, origins[path]):
                left[each.identity] -= 1
                # A line can move to another file. A copy of a whole file is one more file.
                if left[each.identity] < 0 or (is_a_copy and not each.line):
                    yield each

    def _search_for(self, decisions: list[Decision]) -> RuleSearch:
        return RuleSearch(self._project, decisions, self._changed.repository)


def _counted(found: Iterable[Violation]) -> Counter[tuple[str, Rule]]:
    return Counter((each.decision.path, each.rule) for each in found if not each.excused)


def _amended(
    project: Project, by_mission: dict[Mission, list[Decision]], changed: Changes
) -> tuple[list[Decision], list[Decision]]:
    """Return the decisions whose rules or files are new, and their missions' rules at the base."""
    then = changed.settings_at_base
    was_off = then is not None and then.severity_of(Kind.DECISION_VIOLATED) is Severity.OFF
    is_edited = {
        mission: any(d.document_path and changed.touch(project.root / d.document_path) for d in held)
        for mission, held in by_mission.items()
    }
    touched = [
        each
        for each, held in by_mission.items()
        if held and (was_off or is_edited[each] or changed.touch(each.decisions))
    ]
    old: list[Decision] = []
    if touched and not was_off:
        with scratch_folder() as folder, suppress(DecisionError):
            for mission in changed.missions_at_base(touched, folder):
                old += in_force(mission)
    if any(is_edited.values()):
        from decided.catalogue.copies import shown_once
        from decided.gate.written import edited_decisions

        shown = shown_once([*old, *edited_decisions(project, changed).before])
        # Only the edited documents were read, so a decision of another one only seems to be removed.
        old = [each for each in shown if each.rules and (each.in_force or each.written_status == "removed")]
    reaches = {(rule, *decision.files) for decision in old for rule in decision.rules}
    held = (decision for mission in touched for decision in by_mission[mission])
    return [d for d in held if any((rule, *d.files) not in reaches for rule in d.rules)], old


def _likeliest_old_first(
    found: list[Violation], had: Counter[tuple[Rule, str]], changed: Changes, origin: str
) -> list[Violation]:
    """Sort the lines that git shows as added last, if a file has more copies of a line than it had."""
    if not any(0 < had[line] < count for line, count in Counter(each.identity for each in found).items()):
        return found
    added = git.added_lines(changed.repository, changed.compared, found[0].path, origin)
    return sorted(found, key=lambda each: any((each.line or 0) in span for span in added))


def _bears_on(changed: Changes, project: Project, search: RuleSearch, decision: Decision, rule: Rule) -> bool:
    """Whether the change touches the decision, its document or one of the rule's files."""
    own = (
        (project.root / decision.path).with_suffix(".json"),
        project.root / (decision.document_path or decision.path),
    )
    return any(map(changed.touch, own)) or any(
        search.reaches(decision, rule, path) for path in changed.differing
    )


def _without_effect(search: RuleSearch, decision: Decision, rule: Rule, tree: Tree) -> Iterator[Finding]:
    amend = ["decided", "amend", decision.decision_id]
    if not CHECKS[rule.kind].can_match(rule.text):
        detail = f"The pattern {one_line(rule.text, 200)} can never match within one line"
        fix = shlex.join([*amend, f"--drop-rule={rule.text}", f"--{rule.kind}", "<a pattern for one line>"])
        yield _rule_finding(decision, Kind.RULE_WITHOUT_EFFECT, detail, fix)
    if cause := search.why_void(decision, rule, tree):
        named = files_in_words(decision.files)
        detail = one_line(f"'{one_line(decision.title, 160)}' {rule}, but {cause}: {named}", 700)
        drop = ["--drop-file", "<the glob that is wrong>"] if excluded(decision.files) else []
        fix = shlex.join([*amend, *drop, "--file", "<where that code is now>"])
        yield _rule_finding(decision, Kind.RULE_WITHOUT_EFFECT, detail, fix)


def _excused(found: Violation) -> Weakening:
    detail = f"Excused, though '{one_line(found.decision.title, 160)}' {found.rule}"
    return Weakening(
        "excuse", detail, found.path, found.line, (found.source_line or "")[:500], found.decision.decision_id
    )


def _violated(found: Iterable[Violation]) -> list[Finding]:
    return list(map(_as_finding, islice(to_report(found), limits.VIOLATIONS)))


def _as_finding(found: Violation) -> Finding:
    decision = found.decision
    said = " -> ".join(
        one_line(each, 140) for each in dict.fromkeys([decision.title, decision.final_answer or ""])
    )
    because = f", because: {one_line(decision.rationale, 200).rstrip('.')}" if decision.rationale else ""
    return Finding(
        kind=Kind.DECISION_VIOLATED,
        decision_id_or_ref=decision.decision_id,
        detail=f"'{said}'{because}. {decision.decision_id} {found.rule}{found.how}",
        mission_slug=decision.mission_slug,
        path=found.path,
        location=f"{found.path}:L{found.line}" if found.line else None,
        line=found.line,
        source_line=found.source_line and found.source_line[:500],
        fix=CHECKS[found.rule.kind].remedy.format(
            id=decision.decision_id,
            rule=shlex.quote(f"--drop-rule={found.rule.text}"),
            exclusion=f"--file {shlex.quote(f'!{escaped(found.path)}')}",
        ),
        fix_action=FixAction.EDIT,
    )


def _unusable(decision: Decision, rule: Rule, fault: str) -> Finding:
    detail = f"The decision {rule}, which {one_line(fault)}"
    fix = shlex.join(["decided", "amend", decision.decision_id, f"--drop-rule={rule.text}"])
    return _rule_finding(decision, Kind.LEDGER_UNREADABLE, detail, fix)


def _rule_finding(decision: Decision, kind: Kind, detail: str, command: str) -> Finding:
    return Finding(
        kind=kind,
        decision_id_or_ref=decision.decision_id,
        detail=detail,
        mission_slug=decision.mission_slug,
        path=decision.path,
        fix=command,
        fix_action=FixAction.RUN,
    )
