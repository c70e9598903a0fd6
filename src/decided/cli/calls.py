"""Making a verb's command: its options from the verb's function, and its output from a printer.

A printer takes a `Call`, runs it and prints the reply. Its other parameters are options that only the command
has, and its docstring is the rest of the command's help.
"""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from decided.api.verbs import Verb
from decided.cli import options as shared
from decided.cli import output
from decided.core.arguments import Parameter, parameters


class Call:
    """One call of a verb, as it was typed. `given` holds the function's arguments."""

    def __init__(self, verb: Verb, root: str | None, *, as_json: bool) -> None:
        self.root, self.as_json, self.stdin = root, as_json, shared.Stdin()
        self.given: dict[str, Any] = {}
        self._verb = verb

    def run(self) -> Any:
        return self._verb.call(self.root, self.given, output.note)

    def reply(
        self, as_text: Callable[[Any], str], then: Callable[[Any], str | None] = lambda _: None
    ) -> None:
        """Run the verb, and print its warnings and its reply. `then` tells a person what to do next."""
        reply = self.run()
        output.warn(getattr(reply, "warnings", ()))
        output.reply(reply, self.as_json, as_text, then(reply))

    @property
    def by_agent(self) -> str:
        """The option to add to a command that is offered to this caller, if it is an agent."""
        return " --by agent" if self.given.get("by") == "agent" else ""

    def done(self, what: str, idempotent: bool) -> str:
        return output.done(what, idempotent, self.given["dry_run"])

    def take(self, parameter: Parameter, typed: Any) -> None:
        """Convert a typed value to the form that the verb's function takes, and store it in `given`."""
        if _is_phrase(parameter):
            typed = " ".join(typed)
        values = list(typed or ()) if parameter.takes_many else [typed]
        if parameter.argument.metavar == "PATH":
            values = [shared.path(self.root, each) for each in values]
        elif _is_free_text(parameter):
            values = [self.stdin(parameter.name, each) for each in values]
        self.given[parameter.name] = values if parameter.takes_many else values[0]


def command_for(verb: Verb, printer: Callable[..., None]) -> Callable[..., None]:
    """Build the function that Typer turns into the verb's command."""
    _, *own = inspect.signature(printer).parameters.values()
    own_names = {each.name for each in own}
    declared = [
        p for p in parameters(verb.function) if p.name not in own_names and p.argument.metavar != "JSON"
    ]

    def command(*, root: str | None, as_json: bool, **typed: Any) -> None:
        call = Call(verb, root, as_json=as_json)
        for each in declared:
            call.take(each, typed.pop(each.name))
        printer(call, **typed)

    common = [_keyword("root", shared.Root, None), _keyword("as_json", shared.Json, False)]
    listed = [*map(_option, declared), *(each.replace(kind=each.KEYWORD_ONLY) for each in own), *common]
    command.__signature__ = inspect.Signature(listed)  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in listed}
    more = inspect.cleandoc(printer.__doc__ or "")
    command.__doc__ = f"{verb.summary}\n\n{more}"
    return command


def _option(parameter: Parameter) -> inspect.Parameter:
    argument, default = parameter.argument, parameter.default
    is_list = parameter.takes_many or _is_phrase(parameter)
    kind: Any = list[str] if is_list else parameter.kind
    help = argument.help
    if _is_free_text(parameter):
        help = f"{help.removesuffix('.')}; - reads standard input."
    if parameter.is_positional:
        metavar = argument.metavar if parameter.is_required else f"[{argument.metavar}]{'...' * is_list}"
        how = typer.Argument(metavar=metavar, help=help, show_default=False)
    else:
        how = typer.Option(
            f"--{argument.flag or parameter.name.replace('_', '-')}",
            *([f"--{argument.alias}"] if argument.alias else []),
            metavar=None if kind is bool else argument.metavar,
            help=f"{help} Repeatable." if is_list else help,
            show_default=bool(default),
        )
    if parameter.is_required:
        return _keyword(parameter.name, Annotated[kind, how], inspect.Parameter.empty)
    default = None if is_list else str(default) if isinstance(default, str) else default
    return _keyword(parameter.name, Annotated[kind if kind is bool else kind | None, how], default)


def _is_free_text(parameter: Parameter) -> bool:
    """Whether `-` stands for standard input."""
    return parameter.kind is str and parameter.argument.metavar in ("TEXT", "QUESTION", "STATEMENT")


def _is_phrase(parameter: Parameter) -> bool:
    """Whether the parameter is one text that may be typed as several words, without quotes."""
    return parameter.is_positional and parameter.argument.metavar in ("WORDS", "QUESTION")


def _keyword(name: str, annotation: Any, default: Any) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
