"""Keeping a charter's answers in step: `answers.yaml` is primary, and the ledger is its audit trail."""

from msgspec.structs import replace

from decided.charter.answers_file import PATH, AnswersFile, editing
from decided.charter.questions import Command, Profile, Question, Questions
from decided.core import inputs, transitions
from decided.core.caller import Notify, argument
from decided.core.decision import Decision
from decided.core.details import NO_DETAILS, Details
from decided.core.model import Entry, Flow, Outcome, Status
from decided.ledger.detail_inputs import who_decided
from decided.ledger.draft import Draft, drafting
from decided.ledger.mission import GENERAL, Mission
from decided.ledger.missions import mission_to_write_in
from decided.ledger.project import Project, ambiguous
from decided.ledger.store import Store, Walk
from decided.support import atomic
from decided.support.settings import SETTINGS_FILE

_EDITED, _REVISED = "Edited by hand in answers.yaml", "Revised in the charter interview"
_STORED_AS_SYNCED = ("Edited by hand in answers.yaml", "Revised in the charter interview")
"""Older ledgers lack `synced_with`, and mark a synced answer by these rationales. Never reword them."""


class Charter:
    def __init__(
        self, project: Project, handle: str | None, profile: Profile, actor: str, notify: Notify
    ) -> None:
        self._root, self._profile, self._actor, self._notify = project.root, profile, actor, notify
        self.questions = Questions(project.settings)
        file = self._file()  # A damaged file stops the interview before anything is written.
        handle = _charter_mission(project) if handle is None else handle
        self._refuse_secrets(
            file, mission_to_write_in(project, handle, lambda: GENERAL, dry_run=True, notify=None)
        )
        self.mission = mission_to_write_in(project, handle, lambda: GENERAL, dry_run=False, notify=notify)
        self._where = self._root, self.mission.handle

    def current(self, question: Question) -> Decision | None:
        ledger = Store(self.mission).ledger
        found = ledger.find((Flow.CHARTER, question.step_id, question.key))
        return ledger.decision(ledger.current(found.entry.decision_id)) if found else None

    def saved(self, question: Question) -> str | None:
        return self._file().answers.get(question.key)

    def open(self, question: Question) -> Decision:
        if (current := self.current(question)) and current.status is not Status.OPEN:
            return current
        inputs.refuse_secret("question", question.text)
        with drafting(self.mission, dry_run=False) as draft:
            asked = Entry(
                decision_id=draft.new_id(),
                origin_flow=Flow.CHARTER,
                step_id=question.step_id,
                input_key=question.key,
                question=inputs.text("question", question.text),
                status=Status.OPEN,
                created_at=draft.now,
                opened_by=self._actor,
            )
            draft.save(transitions.ask(draft.ledger, asked), NO_DETAILS, self._actor)
        opened = self.current(question)
        assert opened is not None
        return opened

    def answer(self, question: Question, answer: str) -> None:
        with editing(self._root, self.questions) as file:
            file.set(self._profile, question.key, answer)
        self._record(question, answer, _REVISED)

    def put_aside(self, question: Question, command: Command) -> None:
        decision = self.open(question)
        if decision.status is Status.OPEN:
            reason = inputs.text("rationale", command.reason)
            with drafting(self.mission, dry_run=False) as draft:
                outcome = self._outcome(draft, decision.decision_id, command.status, rationale=reason)
                draft.save(transitions.close(draft.ledger, outcome), NO_DETAILS, self._actor)
        elif decision.status is not command.status:
            self._notify(f"{question.key} stays {decision.status}: only a new answer can change it now.")

    def reconcile(self) -> None:
        """Bring the file and the ledger into step."""
        self._finish_interrupted()
        for key, command in self._file().commands.items():
            self.put_aside(self.questions.by_key[key], command)
        self._tidy()
        for question in self.questions.by_key.values():
            if (current := self.current(question)) and self._disputed(current):
                self._notify(
                    f"{question.key} has rival answers. Settle it with {argument('revise')} {question.key}."
                )
            self.sync(question)

    def sync(self, question: Question) -> None:
        """Make one answer the same in both places. What the file says wins."""
        file, current = self._file(), self.current(question)
        saved, answer = (
            file.answers.get(question.key),
            (current.final_answer or "").strip() if current else "",
        )
        if (saved or "") == answer or (current and self._disputed(current)):
            return
        if current and (saved is None or self._file_is_outdated(current, saved, file.text)):
            note = f"From decision {current.decision_id}" if current.supersedes else None
            with editing(self._root, self.questions) as fresh:
                fresh.set(self._profile, question.key, answer, note)
            if answer:
                self._notify(f"Copied {question.key} from the ledger into {PATH}.")
            else:
                self._tidy()
                self._notify(
                    f"Took {question.key} out of {PATH}, since its answer was reopened or withdrawn."
                )
        else:
            self._record(question, saved or answer, _EDITED)
            self._notify(f"Recorded {question.key} from {PATH} in the ledger.")

    def _refuse_secrets(self, file: AnswersFile, mission: Mission) -> None:
        """Refuse secrets in questions and answers. One already in the ledger passes, so it can be revised."""
        stored = {(record.entry.final_answer or "").strip() for record in Store(mission).ledger.records()}
        for key, question in self.questions.by_key.items():
            inputs.refuse_secret(f"{key} in {SETTINGS_FILE}", (key, question.text, question.default))
            if file.answers.get(key) not in stored:
                inputs.refuse_secret(f"{key} in {PATH}", (file.answers.get(key), file.commands.get(key)))

    def _file(self) -> AnswersFile:
        return AnswersFile(self._root, self.questions)

    def _tidy(self) -> None:
        with editing(self._root, self.questions) as file:
            file.set(self._profile)

    def _finish_interrupted(self) -> None:
        """Complete a write that was killed. No later call would, as a closed question is not asked again."""
        with drafting(self.mission, dry_run=False) as draft:
            if atomic.abandoned(self.mission.decisions) is not None:
                for record in draft.ledger.records():
                    if record.entry.origin_flow == Flow.CHARTER:
                        details = draft.ledger.details(record.entry.decision_id)
                        draft.put(record, details, draft.missing_rows(record, self._actor))
                draft.commit()

    def _record(self, question: Question, answer: str, reason: str) -> None:
        decision = self.open(question)
        if decision.final_answer == answer and not self._disputed(decision):
            return
        answer, old_id = inputs.text("final_answer", answer), decision.decision_id
        with drafting(self.mission, dry_run=False) as draft:
            outcome = self._outcome(draft, old_id, Status.RESOLVED, answer)
            if decision.status.final:
                outcome = replace(outcome, decision_id=draft.new_id(), rationale=reason)
                change = transitions.supersede(draft.ledger, old_id, outcome, self._actor)
                draft.save(change, Details(synced_with=PATH), self._actor)
            else:
                draft.save(transitions.close(draft.ledger, outcome), NO_DETAILS, self._actor)

    def _outcome(
        self,
        draft: Draft,
        decision_id: str,
        status: Status,
        answer: str | None = None,
        rationale: str | None = None,
    ) -> Outcome:
        inputs.refuse_secret("final_answer" if answer else "rationale", answer or rationale)
        who = who_decided(Project(self._root), None, self._actor, NO_DETAILS)
        return Outcome(decision_id, status, draft.now, answer, rationale=rationale, resolved_by=who)

    def _disputed(self, decision: Decision) -> bool:
        return bool(Store(self.mission).ledger.rivals(decision.decision_id))

    def _file_is_outdated(self, current: Decision, saved: str, file_text: str) -> bool:
        """Whether the file's answer differs because the ledger superseded it, and not because it was edited.

        That is so if the answer was replaced outside the interview after the file and the ledger last agreed.
        A comment in the file names each decision that was copied into it.
        """
        ledger = Store(self.mission).ledger
        entry = ledger[current.decision_id].entry
        for _ in ledger:  # A bound, since a damaged ledger may link in a circle.
            synced = ledger.details(entry.decision_id).synced_with or entry.rationale in _STORED_AS_SYNCED
            known_to_file = synced or entry.decision_id in file_text
            if known_to_file or entry.supersedes not in ledger or saved == current.final_answer:
                return False
            entry = ledger[entry.supersedes or ""].entry
            if (entry.final_answer or "").strip() == saved:
                return True
        return False


def _charter_mission(project: Project) -> str:
    """The mission that already holds charter decisions, else `general`."""
    holders = Walk.over(
        project, lambda ledger: any(r.entry.origin_flow == Flow.CHARTER for r in ledger.records())
    ).found()
    if len(holders) > 1:
        raise ambiguous(holders, "Several missions hold charter decisions.")
    return next((mission.handle for mission in holders), GENERAL)
