"""The charter interview."""

from collections.abc import Callable, Iterable, Mapping
from os import PathLike

from msgspec import Struct

from decided.charter import given_answers
from decided.charter.answers_file import PATH
from decided.charter.questions import BY_KEY, QUESTIONS, Profile, checked_keys, command_in
from decided.charter.replies import CharterAnswer, CharterReply
from decided.charter.state import Charter
from decided.core import inputs
from decided.core.caller import Notify, argument, ignore
from decided.core.errors import DecisionError, ErrorCode, invalid
from decided.core.model import DEFAULT_ACTOR
from decided.ledger.project import Project
from decided.system.root import StrPath


class Prompt(Struct, frozen=True):
    """A question to put to the user. It is already open in the ledger, as `decision_id`."""

    key: str
    question: str
    default: str
    decision_id: str
    number: int
    total: int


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

    An empty answer takes the default. `!defer` and `!cancel` may be followed by a reason.

    Args:
        root: The repository's root. None finds it as the command line does.
        mission: The mission to write in. None takes the one that has charter decisions, or else `general`.
        profile: `minimal` asks seven questions, and `comprehensive` eleven.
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
    revised, given = checked_keys("revise", inputs.items("revise", revise)), _given(project, answers)
    charter = Charter(project, mission, chosen, inputs.key("actor", actor), say)
    charter.reconcile()
    usual = [question.key for question in QUESTIONS[chosen]]
    agenda = [question for key, question in BY_KEY.items() if key in (revised or usual) or key in given]
    for number, question in enumerate(agenda, 1):
        charter.sync(question)  # A person may edit the file at any time.
        decision = charter.open(question)
        if decision.status.final and question.key not in revised:
            if given.get(question.key) not in (None, "", decision.final_answer):
                say(
                    f"{question.key} is already {decision.status}. "
                    f"To change it, add {argument('revise')} {question.key}."
                )
            continue
        default = decision.final_answer or question.default
        prompt = Prompt(question.key, question.text, default, decision.decision_id, number, len(agenda))
        line = given[question.key] if question.key in given else "" if defaults else ask(prompt)
        if line is None:
            raise _incomplete(prompt)
        typed = (inputs.optional_text(question.key, line) or "").strip()
        if charter.saved(question) not in (None, decision.final_answer):
            charter.sync(question)  # It was answered in the file meanwhile, which beats the default.
            default = charter.saved(question) or default
        if command := command_in(typed):
            charter.put_aside(question, command)
        else:
            charter.answer(question, typed or default)
    held = (charter.current(question) for question in BY_KEY.values())
    summary = [CharterAnswer(d.input_key, d.decision_id, d.status, d.final_answer) for d in held if d]
    return CharterReply(charter.mission.slug, chosen.value, PATH, summary)


def _given(project: Project, answers: Mapping[str, str] | StrPath | None) -> dict[str, str]:
    written = (
        given_answers.read(project.root, answers) if isinstance(answers, str | PathLike) else answers or {}
    )
    if not isinstance(written, Mapping):
        raise invalid("answers", "answers must be a map of key to text, or the path of a YAML file.")
    pairs = zip(checked_keys("answers", written), written.values(), strict=True)
    return {key: inputs.optional_text(key, text) or "" for key, text in pairs}


def _incomplete(prompt: Prompt) -> DecisionError:
    return DecisionError(
        ErrorCode.INTERVIEW_INCOMPLETE,
        f"The input ended at {prompt.key}, question {prompt.number} of {prompt.total}. "
        f"The answers so far are kept. Run the interview again to go on, or add {argument('defaults')}.",
        {"input_key": prompt.key, "decision_id": prompt.decision_id},
    )
