"""The charter interview: asking each question, or taking answers that are given all at once."""

import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from msgspec import Struct

from decided.charter import questions, yaml_text
from decided.charter.answers_file import PATH
from decided.charter.questions import Profile, Question, Questions
from decided.charter.state import Charter
from decided.core import inputs, limits
from decided.core.arguments import StrPath
from decided.core.caller import Notify, argument, ignore
from decided.core.decision import Decision
from decided.core.errors import DecisionError, ErrorCode, invalid
from decided.core.model import DEFAULT_ACTOR, Status
from decided.core.text import one_line
from decided.ledger.project import Project
from decided.support.files import check_named, os_cause

_MOST_TRIES = 20
"""How often one question is asked, so that a program that repeats a wrong line is not asked for ever."""
_NO_DEFAULT = questions.Command(Status.DEFERRED, "It has no default, and nobody was asked")


class Prompt(Struct, frozen=True):
    """A question to put to the user. It is already open in the ledger, as `decision_id`."""

    key: str
    question: str
    default: str
    decision_id: str
    number: int
    total: int


class CharterAnswer(Struct, frozen=True):
    """A question of the charter, and the decision now in force for it."""

    input_key: str
    decision_id: str
    status: Status
    final_answer: str | None


class CharterReply(Struct, frozen=True):
    """The reply of `charter interview`. `path` is the answers file, relative to the root."""

    mission_slug: str
    profile: str
    path: str
    questions: list[CharterAnswer]


@inputs.refusing_secrets
def charter_interview(
    root: StrPath | None,
    mission: str | None = None,
    *,
    profile: str = Profile.MINIMAL,
    ask: Callable[[Prompt], str | None] = lambda prompt: None,
    answers: Mapping[str, str] | StrPath | None = None,
    defaults: bool = False,
    revise: Iterable[str] | None = (),
    actor: str = DEFAULT_ACTOR,
    notify: Notify | None = None,
) -> CharterReply:
    """Ask the charter's unanswered questions, storing each answer as it comes.

    An empty answer takes the default. `!defer` and `!cancel` may be followed by a reason, and `!back` returns
    to the last question. `?` or a mistyped command sends help to `notify`, and the question is put again.

    Args:
        root: The repository's root. None finds it as the command line does.
        mission: The mission to write in. None takes the one that has charter decisions, or else `general`.
        profile: `minimal` asks seven questions, and `comprehensive` eleven. Both add the project's own.
        ask: Gets each `Prompt` and returns the answer. If it returns None, the question stays open and
            `INTERVIEW_INCOMPLETE` is raised.
        answers: Answers by key, or the path of a YAML file of them. These questions are not asked.
        defaults: Take the default for each remaining question, and do not ask.
        revise: Ask only the questions with these keys again, and supersede their answers.
        actor: Who makes this call.
        notify: Called with each message for the user, such as progress or a warning.
    """
    chosen, say = inputs.choice("profile", profile, Profile), notify or ignore
    project = Project(root)
    questions = Questions(project.settings)
    revised = questions.checked_keys("revise", inputs.items("revise", revise))
    given = _given_answers(project, questions, answers)
    charter = Charter(project, mission, chosen, inputs.key("actor", actor), say)
    charter.reconcile()
    wanted = {*(revised or questions.keys_of(chosen)), *given}
    agenda = [question for key, question in questions.by_key.items() if key in wanted]
    _Interview(charter, agenda, given, None if defaults else ask, say).run(set(revised))
    held = map(charter.current, questions.by_key.values())
    summary = [CharterAnswer(d.input_key, d.decision_id, d.status, d.final_answer) for d in held if d]
    return CharterReply(charter.mission.slug, chosen.value, PATH, summary)


def read_stream(stream: BinaryIO, name: str) -> dict[str, str]:
    """Read answers by key, from a plain map or from another project's `answers.yaml`."""
    fault = partial(_fault, name)
    data = stream.read(limits.SETTINGS_BYTES + 1)
    if len(data) > limits.SETTINGS_BYTES:
        raise fault(f"it is over the limit of {limits.SETTINGS_BYTES >> 20} MiB", None)
    nodes = yaml_text.top_level(yaml_text.text_of(data, fault), fault)
    if "answers" in nodes:
        nodes = yaml_text.pairs(nodes["answers"], "answers", fault)
    return {key: yaml_text.typed(key, node, fault) for key, node in nodes.items()}


class _Interview:
    """One run through the agenda. With no `ask`, each question that is not given takes its default."""

    def __init__(
        self,
        charter: Charter,
        agenda: list[Question],
        given: dict[str, str],
        ask: Callable[[Prompt], str | None] | None,
        say: Notify,
    ) -> None:
        self._charter, self._agenda, self._given, self._ask, self._say = charter, agenda, given, ask, say

    def run(self, revised: set[str]) -> None:
        at, asked = 0, list[int]()
        while at < len(self._agenda):
            question = self._agenda[at]
            self._charter.sync(question)  # A person may edit the file at any time.
            decision = self._charter.open(question)
            if decision.status.final and question.key not in revised:
                self._warn_if_given_differs(question, decision)
            elif question.key in self._given or self._ask is None:
                self._store(question, decision, self._given.get(question.key, "").strip())
            else:
                default = decision.final_answer or question.default
                prompt = Prompt(
                    question.key, question.text, default, decision.decision_id, at + 1, len(self._agenda)
                )
                line = self._ask_until_valid(self._ask, prompt)
                if questions.goes_back(line):
                    # If this run has asked nothing yet, go back to a question from an earlier run.
                    earlier = [n for n in range(at) if self._agenda[n].key not in self._given]
                    at = (asked or earlier or [at]).pop()
                    revised.add(self._agenda[at].key)
                    continue
                self._store(question, decision, line)
                asked.append(at)
            at += 1

    def _ask_until_valid(self, ask: Callable[[Prompt], str | None], prompt: Prompt) -> str:
        """Ask until the reply is an answer or a command. Any other reply gets help."""
        for _ in range(_MOST_TRIES):
            if (line := ask(prompt)) is None:
                raise _incomplete(prompt)
            inputs.refuse_secret(prompt.key, line)
            line = (inputs.optional_text(prompt.key, line) or "").strip()
            advice = (
                questions.help_for(line)
                if line or prompt.default
                else f"This has no default.\n{questions.HELP}"
            )
            if advice is None:
                return line
            self._say(advice)
        raise invalid("answer", f"{prompt.key} got no answer in {_MOST_TRIES} tries. {advice}")

    def _store(self, question: Question, decision: Decision, line: str) -> None:
        charter, default = self._charter, decision.final_answer or question.default
        if charter.saved(question) not in (None, decision.final_answer):
            charter.sync(question)  # It was answered in the file meanwhile, which beats the default.
            default = charter.saved(question) or default
        if command := questions.command_in(line) or (not (line or default) and _NO_DEFAULT):
            charter.put_aside(question, command)
        else:
            charter.answer(question, questions.unescaped(line) or default)

    def _warn_if_given_differs(self, question: Question, decision: Decision) -> None:
        if self._given.get(question.key) not in (None, "", decision.final_answer):
            way_out = f"To change it, add {argument('revise')} {question.key}."
            self._say(f"{question.key} is already {decision.status}. {way_out}")


def _given_answers(
    project: Project, questions: Questions, answers: Mapping[str, str] | StrPath | None
) -> dict[str, str]:
    written = (
        _read_answers_file(project.root, answers) if isinstance(answers, str | PathLike) else answers or {}
    )
    if not isinstance(written, Mapping):
        raise invalid("answers", "answers must be a map of key to text, or the path of a YAML file.")
    pairs = zip(questions.checked_keys("answers", written), written.values(), strict=True)
    given = {key: inputs.optional_text(key, text) or "" for key, text in pairs}
    for key, text in given.items():
        inputs.refuse_secret(key, text)
    return given


def _incomplete(prompt: Prompt) -> DecisionError:
    return DecisionError(
        ErrorCode.INTERVIEW_INCOMPLETE,
        f"The input ended at {prompt.key}, question {prompt.number} of {prompt.total}. "
        f"The answers so far are kept. Run the interview again to go on, or add {argument('defaults')}.",
        {"input_key": prompt.key, "decision_id": prompt.decision_id},
    )


def _read_answers_file(root: Path, path: StrPath) -> dict[str, str]:
    check_named(root, Path(path))
    try:
        with open(path, "rb") as file:
            return read_stream(file, os.fspath(path))
    except OSError as error:
        raise _fault(os.fspath(path), os_cause(error), None) from None


def _fault(name: str, cause: str, line: int | None) -> DecisionError:
    where = f"{one_line(name)}, line {line}" if line else one_line(name)
    return invalid("answers", f"Cannot read {where}: {cause}.", path=one_line(name), line=line)
