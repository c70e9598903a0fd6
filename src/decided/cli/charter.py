"""`charter interview`."""

import sys
from contextlib import suppress
from typing import Annotated

import typer

from decided.charter.interview import CharterReply, Prompt, charter_interview, read_stream
from decided.cli import options as shared
from decided.cli.groups import Command, group
from decided.cli.options import flag, read_stdin, text_option
from decided.cli.output import note, reply
from decided.core.model import DEFAULT_ACTOR
from decided.core.text import one_line

charter_app = group(
    "charter",
    "Settle the rules that hold for the whole project.",
    [Command("interview", "Commands", "charter:interview")],
    example="decided charter interview",
)


def interview(
    *,
    mission: shared.Mission = None,
    profile: Annotated[
        str, typer.Option("--profile", metavar="NAME", help="minimal (7 questions) or comprehensive (11).")
    ] = "minimal",
    defaults: Annotated[bool, flag("--defaults", "Take the default for all that remain.")] = False,
    answers: Annotated[str | None, text_option("--answers", "A YAML map of key to answer.", "FILE")] = None,
    revise: Annotated[
        list[str] | None, text_option("--revise", "Ask just this again. Repeatable.", "KEY")
    ] = None,
    actor: shared.Actor = DEFAULT_ACTOR,
    root: shared.Root = None,
    as_json: shared.Json = False,
) -> None:
    """Ask the charter's unanswered questions, at a terminal or one line each from a pipe.

    An empty line takes the default. `!defer` and `!cancel` may be followed by a reason, `!back` goes back,
    and `?` gives help. Each answer is kept at once, so the interview can be stopped and run again.

    \b
    decided charter interview --profile comprehensive
    decided charter interview --revise review_policy
    """
    try:
        done = charter_interview(
            root,
            mission,
            profile=profile,
            ask=_Asker(),
            answers=read_stream(sys.stdin.buffer, "standard input") if answers == "-" else answers,
            defaults=defaults,
            revise=revise,
            actor=actor,
            notify=note,
        )
    except KeyboardInterrupt:
        note("\nStopped. The answers so far are kept; run the interview again to go on.")
        raise
    reply(done, as_json, _summary, "commit both. To change an answer, edit the file or add --revise KEY.")


class _Asker:
    """Asks on standard error, which leaves standard output to the reply."""

    def __init__(self) -> None:
        self._at_terminal = sys.stdin is not None and sys.stdin.isatty()
        self._introduced = False

    def __call__(self, prompt: Prompt) -> str | None:
        if self._at_terminal and not self._introduced:
            self._introduced = True
            note("Enter takes the default, `!defer [why]` puts a question off, and `?` lists the rest.")
        default = f"\n  Default: {one_line(prompt.default)}" if prompt.default else ""
        note(f"\n[{prompt.number} of {prompt.total}] {prompt.question}{default}")
        if not self._at_terminal:
            return read_stdin(prompt.key, one_line=True)
        with suppress(ImportError):
            import readline  # noqa: F401  Gives `input` line editing, and lines of any length.
        try:
            return input("> " if sys.stdout.isatty() else "")
        except EOFError:
            note("")
            return None


def _summary(done: CharterReply) -> str:
    lines = [
        f"{each.input_key:24}{one_line(each.final_answer or f'({each.status})', 84)}"
        for each in done.questions
    ]
    return "\n".join(
        [*lines, f"The answers are in {done.path}, and their history in the mission {done.mission_slug}."]
    )
