"""`supersede`, `reopen` and `withdraw`, with the lines of specs, plans and code that they outdate."""

from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated, NamedTuple, Unpack

from msgspec.structs import replace

from decided.api.checks import changes_of_reach, declared, naming_documents, usable_rules
from decided.core import authority, ids, inputs, transitions
from decided.core.arguments import (
    Actor,
    Argument,
    By,
    DecisionId,
    DryRun,
    Files,
    ItsMission,
    Owner,
    ResolvedBy,
    RuleArguments,
    StrPath,
    Tags,
    with_rule_arguments,
)
from decided.core.caller import argument
from decided.core.details import NO_DETAILS, Details
from decided.core.errors import DecisionError, invalid
from decided.core.ledger import Ledger, Located
from decided.core.model import DEFAULT_ACTOR, Outcome, Status
from decided.core.rules import files_in_words
from decided.core.transitions import Transition
from decided.gate import code_citations
from decided.gate.reading import mentions
from decided.ledger.detail_inputs import given_details, who_decided
from decided.ledger.draft import Draft, drafting
from decided.ledger.mission import Mission
from decided.ledger.project import Project
from decided.ledger.replies import DeclaredDecision, OutdatedLine, Withdrawn
from decided.ledger.store import mission_of, whole_id
from decided.rules.kinds import EXCUSE
from decided.rules.trees import WorkTree


class _Ended(NamedTuple):
    """The decision to reply with, and the ids of the decisions on the same question that were replaced."""

    decision: DeclaredDecision
    replaced: list[str]


@naming_documents
@with_rule_arguments
@inputs.refusing_secrets
def supersede_decision(
    root: StrPath | None,
    mission: ItsMission,
    decision_id: DecisionId,
    *,
    rationale: Annotated[str, Argument("Why it changed.")],
    final_answer: Annotated[str | None, Argument("The new answer.", alias="answer")] = None,
    with_id: Annotated[
        str | None,
        Argument("Instead of an answer, the decision that replaces it.", "ID", flag="with", key="with"),
    ] = None,
    resolved_by: ResolvedBy = None,
    actor: Actor = DEFAULT_ACTOR,
    files: Files = (),
    tags: Tags = (),
    drop_rules: Annotated[
        bool, Argument("End the old decision's rules, which its successor would keep.")
    ] = False,
    by: By = None,
    dry_run: DryRun = False,
    **rules: Unpack[RuleArguments],
) -> DeclaredDecision:
    """Replace a resolved or canceled decision with a new answer, or with another decision.

    This also settles a dispute. The reply is the decision that takes its place, and its `outdated_lines` are
    the lines, in any mission or in the code, that still cite the old one.
    """
    project = Project(root)
    ending = _Ending(
        project,
        rationale,
        actor,
        given_details(project, files, tags, by).plus(usable_rules(project, rules)),
        resolved_by,
        dry_run=dry_run,
    )
    if final_answer is not None and with_id is None:
        ended = ending.supersede(mission, decision_id, final_answer, keep_rules=not drop_rules)
    elif with_id is not None and final_answer is None:
        ended = ending.link(mission, decision_id, with_id, keep_rules=not drop_rules)
    else:
        either = f"{argument('final_answer')} with the new answer, or {argument('with')} with a decision's id"
        raise invalid("final_answer", f"Give either {either}.")
    return _with_outdated_lines(project, [ended])[0]


@naming_documents
@inputs.refusing_secrets
def reopen_decision(
    root: StrPath | None,
    mission: ItsMission,
    decision_id: DecisionId,
    *,
    rationale: Annotated[str, Argument("Why it must be asked again.")],
    question: Annotated[str | None, Argument("New words for the question.")] = None,
    owner: Owner = None,
    actor: Actor = DEFAULT_ACTOR,
    files: Files = (),
    tags: Tags = (),
    by: By = None,
    dry_run: DryRun = False,
) -> DeclaredDecision:
    """Replace a decision with an open question, so that it is asked again.

    The reply is the new question. Opening the original key then gives its id.
    """
    project = Project(root)
    ending = _Ending(
        project, rationale, actor, given_details(project, files, tags, by, owner=owner), dry_run=dry_run
    )
    return _with_outdated_lines(project, [ending.reopen(mission, decision_id, question)])[0]


@naming_documents
@inputs.refusing_secrets
def withdraw_decisions(
    root: StrPath | None,
    mission: ItsMission,
    decision_ids: Annotated[
        str | Iterable[str] | None, Argument("Their ids, or 6 or more characters of either end.", "ID")
    ] = (),
    *,
    rationale: Annotated[str, Argument("Why they no longer matter.")],
    waiting: Annotated[
        bool, Argument("Instead of ids, all that are open or deferred in the mission.")
    ] = False,
    resolved_by: ResolvedBy = None,
    actor: Actor = DEFAULT_ACTOR,
    by: By = None,
    dry_run: DryRun = False,
) -> Withdrawn:
    """End questions or decisions with nothing in their place.

    An open or deferred question becomes canceled. A resolved decision stays as it is and stops being current.
    If one of them cannot be withdrawn, none is.
    """
    project, named = Project(root), inputs.one_or_many("decision_ids", decision_ids)
    ending = _Ending(
        project, rationale, actor, given_details(project, (), (), by), resolved_by, dry_run=dry_run
    )
    if named and not waiting:
        ended = ending.withdraw(mission, named)
    elif waiting and mission is not None and not named:
        ended = ending.withdraw_waiting(mission)
    else:
        raise invalid(
            "decision_ids", f"Give either ids, or {argument('waiting')} with {argument('mission')}."
        )
    decisions = _with_outdated_lines(project, ended)
    return Withdrawn(len(decisions), all(each.idempotent for each in decisions), decisions)


def _with_outdated_lines(project: Project, ended: list[_Ended]) -> list[DeclaredDecision]:
    cited: dict[str, list[OutdatedLine]] = {}
    with suppress(DecisionError):  # The change is already stored, so go on. `verify` will report the damage.
        for mission in project.missions() if ended else ():
            for decision_id, places in mentions(mission, project.settings.documents).items():
                cited.setdefault(decision_id, []).extend(
                    OutdatedLine(p.path, p.line, p.source_line) for p in places
                )
        in_code = code_citations.files_citing(project.root, [old for each in ended for old in each.replaced])
        for path, place in code_citations.citations(project, WorkTree(project.root), in_code):
            if EXCUSE not in place.source_line:
                cited.setdefault(place.anchor, []).append(OutdatedLine(path, place.line, place.source_line))
    decisions = []
    for decision, replaced in ended:
        lines = [line for old in replaced for line in cited.get(old.upper(), ())]
        decisions.append(replace(decision, outdated_lines=sorted(lines, key=lambda it: (it.path, it.line))))
    return decisions


class _Ending:
    """Carries out one supersede, reopen or withdraw. `details` go to the replacing decision."""

    def __init__(
        self,
        project: Project,
        rationale: str,
        actor: str,
        details: Details = NO_DETAILS,
        resolved_by: str | None = None,
        *,
        dry_run: bool = False,
    ) -> None:
        self._project, self._details, self._dry_run = project, details, dry_run
        self._rationale, self._actor = inputs.text("rationale", rationale), inputs.key("actor", actor)
        self._resolved_by = who_decided(project, resolved_by, actor, details)

    def supersede(
        self, handle: str | None, written_id: str, final_answer: str, *, keep_rules: bool = True
    ) -> _Ended:
        part, answer = ids.fragment(written_id), inputs.text("final_answer", final_answer)
        with drafting(mission_of(self._project, handle, part), dry_run=self._dry_run) as draft:
            old_id, outcome = whole_id(draft.ledger, part), self._outcome(draft, Status.RESOLVED, answer)
            done = transitions.supersede(draft.ledger, old_id, outcome, self._actor, keep_rules=keep_rules)
            self._guard(draft, old_id, done, "supersede")
            return self._save(draft, old_id, done)

    def reopen(self, handle: str | None, written_id: str, question: str | None) -> _Ended:
        part, question = ids.fragment(written_id), inputs.optional_text("question", question)
        with drafting(mission_of(self._project, handle, part), dry_run=self._dry_run) as draft:
            old_id, opening = whole_id(draft.ledger, part), self._outcome(draft, Status.OPEN)
            opened_by = self._resolved_by or self._actor
            return self._save(
                draft, old_id, transitions.reopen(draft.ledger, old_id, opening, opened_by, question)
            )

    def link(
        self, handle: str | None, written_old: str, written_new: str, *, keep_rules: bool = True
    ) -> _Ended:
        """Let an existing decision replace an old one. `handle` is the old one's mission."""
        old_part, new_part = ids.fragment(written_old), ids.fragment(written_new)
        missions = mission_of(self._project, handle, old_part), mission_of(self._project, None, new_part)
        with ExitStack() as locks:
            drafts = self._drafts(locks, missions)
            of_old, of_new = (drafts[mission.folder] for mission in missions)
            old_id, new_id = whole_id(of_old.ledger, old_part), whole_id(of_new.ledger, new_part)
            new, outcome = Located(of_new.ledger, new_id), self._outcome(of_old, Status.RESOLVED)
            link = transitions.link(of_old.ledger, old_id, new, outcome, self._actor, keep_rules=keep_rules)
            self._guard(of_old, old_id, link, "supersede")
            rules = _rules_to_end(of_old.ledger, old_id, link)
            of_old.stage(link, Details(decided_by=self._details.decided_by), self._actor)
            replaces = () if of_new is of_old else (old_id,)
            had = of_new.ledger.details(new_id)
            # A repeated call also hands the rules on, in case the first was killed between the two missions.
            handed_on = (
                (of_old.ledger.details(old_id) if link.repeat else rules) if keep_rules else NO_DETAILS
            )
            wanted = had.with_rules_of(handed_on.minus(had.dropped_details))
            wanted = wanted.plus(replace(self._details, decided_by=None, replaces=replaces))
            authority.refuse_weakening(new.decision(), had, wanted, self._details.decided_by)
            of_new.put(of_new.ledger[new_id], wanted, [])
            # Commit the link first. If the call is then killed, a repeat of the call finishes the work.
            for draft in dict.fromkeys((of_old, of_new)):
                draft.commit()
            reply = self._reply(new, link, rules)
            if reply.kept_rules and (had.rules or had.files) and set(had.files) != set(rules.files):
                reply.warnings.append(f"All of its rules now apply to: {files_in_words(reply.files)}.")
            return _Ended(reply, _replaced(of_old.ledger, old_id))

    def withdraw(self, handle: str | None, written_ids: Iterable[str]) -> list[_Ended]:
        """Withdraw the decisions. Nothing is written unless all of them can be withdrawn."""
        wanted = [(mission_of(self._project, handle, part), part) for part in map(ids.fragment, written_ids)]
        with ExitStack() as locks:
            drafts = self._drafts(locks, (mission for mission, _ in wanted))
            held = [(drafts[mission.folder], part) for mission, part in wanted]
            named = dict.fromkeys((draft, whole_id(draft.ledger, part)) for draft, part in held)
            ended = [self._stage_withdrawal(*each) for each in named]
            for draft in drafts.values():
                draft.commit()
            return ended

    def withdraw_waiting(self, handle: str) -> list[_Ended]:
        with drafting(self._project.mission(handle), dry_run=self._dry_run) as draft:
            waiting = [r.entry.decision_id for r in draft.ledger.records() if not r.entry.status.final]
            # A call that was killed may have withdrawn a question without reaching its page or the log.
            for record in draft.ledger.records():
                if record.entry.status.final and draft.ledger.details(record.entry.decision_id).withdrawn:
                    draft.stage(Transition(record, repeat=True), NO_DETAILS, self._actor)
            ended = [self._stage_withdrawal(draft, decision_id) for decision_id in waiting]
            draft.commit()
            return ended

    def _stage_withdrawal(self, draft: Draft, old_id: str) -> _Ended:
        done = transitions.withdraw(draft.ledger, old_id, self._outcome(draft, Status.CANCELED), self._actor)
        self._guard(draft, old_id, done, "withdraw")
        rules = _rules_to_end(draft.ledger, old_id, done)
        draft.stage(done, self._details, self._actor)
        replaced = _replaced(draft.ledger, old_id) if done.record.entry.decision_id != old_id else [old_id]
        return _Ended(self._reply(Located(draft.ledger, old_id), done, rules), replaced)

    def _guard(self, draft: Draft, old_id: str, transition: Transition, verb: str) -> None:
        if not transition.repeat:
            authority.refuse_ending(draft.ledger, old_id, self._details.decided_by, verb)

    def _drafts(self, locks: ExitStack, missions: Iterable[Mission]) -> dict[Path, Draft]:
        """Lock several missions. Every call takes them in the same order, so no two wait for each other."""
        by_folder = {mission.folder: mission for mission in missions}
        return {
            folder: locks.enter_context(drafting(by_folder[folder], dry_run=self._dry_run))
            for folder in sorted(by_folder)
        }

    def _outcome(self, draft: Draft, status: Status, answer: str | None = None) -> Outcome:
        return Outcome(
            draft.new_id(),
            status,
            draft.now,
            answer,
            rationale=self._rationale,
            resolved_by=self._resolved_by,
        )

    def _save(self, draft: Draft, old_id: str, transition: Transition) -> _Ended:
        rules = _rules_to_end(draft.ledger, old_id, transition)
        draft.save(transition, self._details, self._actor)
        new_id = transition.record.entry.decision_id
        reply = self._reply(Located(draft.ledger, new_id), transition, rules)
        reply.warnings.extend(changes_of_reach(rules, draft.ledger.details(new_id)))
        return _Ended(reply, _replaced(draft.ledger, new_id))

    def _reply(self, located: Located, transition: Transition, old_rules: Details) -> DeclaredDecision:
        reply = declared(self._project, located.decision(), self._details, repeat=transition.repeat)
        kept = [rule for rule in old_rules.rules if reply.in_force and rule in reply.rules]
        ended = [rule.text for rule in old_rules.rules if rule not in kept]
        return replace(reply, kept_rules=[rule.text for rule in kept], ended_rules=ended)


def _rules_to_end(ledger: Ledger, old_id: str, transition: Transition) -> Details:
    return NO_DETAILS if transition.repeat else transitions.rules_in_force(ledger, old_id)


def _replaced(ledger: Ledger, decision_id: str) -> list[str]:
    return list(filter(ledger.superseded_by, ledger.family(decision_id)))
