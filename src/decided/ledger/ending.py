"""Ending decisions in the ledger: superseding, linking, reopening and withdrawing them."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from decided.core import endings, ids, inputs
from decided.core.details import NO_DETAILS, Details
from decided.core.ledger import Ledger
from decided.core.links import Located
from decided.core.model import Outcome, Status
from decided.core.transitions import Transition
from decided.ledger.detail_inputs import changes_of_reach, declared, who_decided
from decided.ledger.draft import Draft
from decided.ledger.drafting import drafting
from decided.ledger.lookup import mission_of, whole_id
from decided.ledger.mission import Mission
from decided.ledger.project import Project
from decided.ledger.replies import DeclaredDecision


class Ended(NamedTuple):
    """The decision to reply with, and the ids on its question that no longer hold."""

    decision: DeclaredDecision
    replaced: list[str]


class Ending:
    """One call that ends decisions. `details` go to the decision that takes their place."""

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
    ) -> Ended:
        part, answer = ids.fragment(written_id), inputs.text("final_answer", final_answer)
        with drafting(mission_of(self._project, handle, part), dry_run=self._dry_run) as draft:
            old_id, outcome = whole_id(draft.ledger, part), self._outcome(draft, Status.RESOLVED, answer)
            done = endings.supersede(draft.ledger, old_id, outcome, self._actor, keep_rules=keep_rules)
            return self._save(draft, old_id, done)

    def reopen(self, handle: str | None, written_id: str, question: str | None) -> Ended:
        part, question = ids.fragment(written_id), inputs.optional_text("question", question)
        with drafting(mission_of(self._project, handle, part), dry_run=self._dry_run) as draft:
            old_id, opening = whole_id(draft.ledger, part), self._outcome(draft, Status.OPEN)
            opened_by = self._resolved_by or self._actor
            return self._save(
                draft, old_id, endings.reopen(draft.ledger, old_id, opening, opened_by, question)
            )

    def link(
        self, handle: str | None, written_old: str, written_new: str, *, keep_rules: bool = True
    ) -> Ended:
        """Let an existing decision replace an old one. `handle` is the old one's mission."""
        old_part, new_part = ids.fragment(written_old), ids.fragment(written_new)
        missions = mission_of(self._project, handle, old_part), mission_of(self._project, None, new_part)
        with ExitStack() as locks:
            drafts = self._drafts(locks, missions)
            of_old, of_new = (drafts[mission.folder] for mission in missions)
            old_id, new_id = whole_id(of_old.ledger, old_part), whole_id(of_new.ledger, new_part)
            new, outcome = Located(of_new.ledger, new_id), self._outcome(of_old, Status.RESOLVED)
            link = endings.link(of_old.ledger, old_id, new, outcome, self._actor)
            rules = _rules_to_end(of_old.ledger, old_id, link)
            of_old.stage(link, Details(decided_by=self._details.decided_by), self._actor)
            replaces = () if of_new is of_old else (old_id,)
            had = of_new.ledger.details(new_id)
            # A repeated call also hands the rules on, in case the first was killed between the two missions.
            handed_on = (
                (of_old.ledger.details(old_id) if link.repeat else rules) if keep_rules else NO_DETAILS
            )
            wanted = had.with_rules_of(handed_on.minus(Details(forbid=had.dropped, files=had.dropped)))
            wanted = wanted.plus(replace(self._details, decided_by=None, replaces=replaces))
            of_new.put(of_new.ledger[new_id], wanted, [])
            # The link goes first. If the call is killed after that, repeating it finishes it.
            for draft in dict.fromkeys((of_old, of_new)):
                draft.commit()
            reply = self._reply(new, link, rules)
            if reply.kept_rules and (had.forbid or had.files) and set(had.files) != set(rules.files):
                reply.warnings.append(f"All of its patterns now apply to: {', '.join(reply.files)}.")
            return Ended(reply, _replaced(of_old.ledger, old_id))

    def withdraw(self, handle: str | None, written_ids: Iterable[str]) -> list[Ended]:
        """Nothing is written unless every one of them can be withdrawn."""
        wanted = [(mission_of(self._project, handle, part), part) for part in map(ids.fragment, written_ids)]
        with ExitStack() as locks:
            drafts = self._drafts(locks, (mission for mission, _ in wanted))
            held = [(drafts[mission.folder], part) for mission, part in wanted]
            named = dict.fromkeys((draft, whole_id(draft.ledger, part)) for draft, part in held)
            ended = [self._stage_withdrawal(*each) for each in named]
            for draft in drafts.values():
                draft.commit()
            return ended

    def withdraw_waiting(self, handle: str) -> list[Ended]:
        with drafting(self._project.mission(handle), dry_run=self._dry_run) as draft:
            waiting = [r.entry.decision_id for r in draft.ledger.records() if not r.entry.status.final]
            # A call that was killed may have withdrawn a question without reaching its page or the log.
            for record in draft.ledger.records():
                if record.entry.status.final and draft.ledger.details(record.entry.decision_id).withdrawn:
                    draft.stage(Transition(record, repeat=True), NO_DETAILS, self._actor)
            ended = [self._stage_withdrawal(draft, decision_id) for decision_id in waiting]
            draft.commit()
            return ended

    def _stage_withdrawal(self, draft: Draft, old_id: str) -> Ended:
        done = endings.withdraw(draft.ledger, old_id, self._outcome(draft, Status.CANCELED), self._actor)
        rules = _rules_to_end(draft.ledger, old_id, done)
        draft.stage(done, self._details, self._actor)
        replaced = _replaced(draft.ledger, old_id) if done.record.entry.decision_id != old_id else [old_id]
        return Ended(self._reply(Located(draft.ledger, old_id), done, rules), replaced)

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

    def _save(self, draft: Draft, old_id: str, transition: Transition) -> Ended:
        rules = _rules_to_end(draft.ledger, old_id, transition)
        draft.save(transition, self._details, self._actor)
        new_id = transition.record.entry.decision_id
        reply = self._reply(Located(draft.ledger, new_id), transition, rules)
        reply.warnings.extend(changes_of_reach(rules, draft.ledger.details(new_id)))
        return Ended(reply, _replaced(draft.ledger, new_id))

    def _reply(self, located: Located, transition: Transition, old_rules: Details) -> DeclaredDecision:
        reply = declared(self._project, located, self._details, repeat=transition.repeat)
        kept = [pattern for pattern in old_rules.forbid if reply.in_force and pattern in reply.forbid]
        return replace(reply, kept_rules=kept, ended_rules=[p for p in old_rules.forbid if p not in kept])


def _rules_to_end(ledger: Ledger, old_id: str, transition: Transition) -> Details:
    return NO_DETAILS if transition.repeat else endings.rules_in_force(ledger, old_id)


def _replaced(ledger: Ledger, decision_id: str) -> list[str]:
    return list(filter(ledger.superseded_by, ledger.family(decision_id)))
