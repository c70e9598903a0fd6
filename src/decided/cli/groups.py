"""Command groups that load a command's module only when it runs, and list their commands by topic."""

import functools
import inspect
from collections.abc import Callable, Iterator, Mapping, MutableMapping, Sequence
from importlib import import_module
from typing import Annotated, Any, NamedTuple

import typer
from typer.core import TyperCommand, TyperGroup

from decided.api.verbs import Verb
from decided.cli import output
from decided.cli.calls import command_for
from decided.cli.failures import handled, usage_errors_masked
from decided.cli.options import flag
from decided.core.caller import calls_from

_SUGGESTIONS = {"help": "--help", "new": "mission new", "create": "mission new", "status": "verify"}
_BRIEF_OPTION = Annotated[
    bool, flag("--brief", "Give only each decision's id, state, question and answer, cut short.")
]


class Command(NamedTuple):
    name: str
    topic: str
    source: str
    """The command's function or group, as `module:name` in this package."""
    lenient: bool = False
    """Whether the command ignores unknown arguments."""
    only_json: bool = False
    brief: bool = False
    """Whether its reply holds decisions, so that it takes `--brief`."""
    verb: Verb | None = None
    """The verb that the command runs. If it is set, `source` names only the verb's printer."""


def group(
    name: str,
    summary: str,
    listed: Sequence[Command],
    *,
    example: str | None = None,
    json_by_default: bool = False,
    everyday: Mapping[str, str] | None = None,
) -> typer.Typer:
    """The program's own group has `everyday` commands: its help describes those, and only names the rest."""

    class Group(TyperGroup):
        def __init__(self, **settings: Any) -> None:
            super().__init__(**settings)
            self.commands = _LazyCommands(listed, dict(self.commands), json_by_default)

        def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
            with usage_errors_masked():
                return super().parse_args(ctx, args)

        def invoke(self, ctx: Any) -> Any:
            with usage_errors_masked():
                return super().invoke(ctx)

        def resolve_command(self, ctx: Any, args: list[str]) -> Any:
            if args[0] in _SUGGESTIONS and args[0] not in self.commands and not ctx.resilient_parsing:
                ctx.fail(f"No such command '{args[0]}'. Did you mean `decided {_SUGGESTIONS[args[0]]}`?")
            return super().resolve_command(ctx, args)

        def format_commands(self, ctx: Any, formatter: Any) -> None:
            topics = {entry.name: entry.topic for entry in listed}
            if everyday:
                _format_briefly(everyday, topics, formatter)
            else:
                _format_commands(self.commands, topics, formatter)

    made = typer.Typer(
        name=name,
        cls=Group,
        help=f"{summary}\n\n\b\n{example}" if example else summary,
        no_args_is_help=not everyday,
        add_completion=bool(everyday),
        # Plain help is quick, reads the same to an agent, and never wraps an example.
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    made.callback()(lambda: None)
    return made


class _GuardedCommand(TyperCommand):
    def invoke(self, ctx: Any) -> Any:
        if "root" in ctx.params:
            ctx.params["root"] = ctx.params["root"] or ctx.meta.get("decided.root")
        elif ctx.meta.get("decided.root"):
            ctx.fail(f"`{ctx.command_path}` does not work on one repository, so it takes no --root.")
        wants_json = ctx.params.get("as_json") or ctx.params.get("format_") == "json"
        person = not ctx.default_map["as_json"]  # Only commands meant for agents default to JSON.
        with handled(as_json=bool(wants_json)), calls_from(command_line=True, person=person):
            return super().invoke(ctx)


class _LazyCommands(MutableMapping[str, Any]):
    def __init__(self, listed: Sequence[Command], added: dict[str, Any], json_by_default: bool) -> None:
        self._commands: dict[str, Any] = {entry.name: entry for entry in listed} | added
        self._json_by_default = json_by_default

    def __getitem__(self, name: str) -> Any:
        if isinstance(entry := self._commands[name], Command):
            self._commands[name] = self._load(entry)
        return self._commands[name]

    def __setitem__(self, name: str, command: Any) -> None:
        self._commands[name] = command

    def __delitem__(self, name: str) -> None:
        del self._commands[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._commands)

    def __len__(self) -> int:
        return len(self._commands)

    def _load(self, entry: Command) -> Any:
        module, _, attribute = entry.source.partition(":")
        target = getattr(import_module(f"decided.cli.{module}"), attribute)
        if isinstance(target, typer.Typer):
            return typer.main.get_command(target)
        if entry.verb:
            target = command_for(entry.verb, target)
        single = typer.Typer(add_completion=False, rich_markup_mode=None)
        settings: dict[str, Any] = {"default_map": {"as_json": self._json_by_default or entry.only_json}}
        settings |= {"ignore_unknown_options": entry.lenient, "allow_extra_args": entry.lenient}
        single.command(entry.name, cls=_GuardedCommand, context_settings=settings)(
            _with_brief_option(target) if entry.brief else target
        )
        return typer.main.get_command(single)


def _format_commands(commands: MutableMapping[str, Any], topics: dict[str, str], formatter: Any) -> None:
    """A command's help is a summary, perhaps more, and then its examples after a line that holds `\\b`."""
    by_topic: dict[str, list[str]] = {}
    for name in commands:
        by_topic.setdefault(topics.get(name, "Commands"), []).append(name)
    width = max(map(len, commands)) + 2
    for topic, names in by_topic.items():
        with formatter.section(topic):
            for name in names:
                text = commands[name].help or ""
                example = text.partition("\b\n")[2].partition("\n")[0]
                formatter.write(f"  {name:{width}}{text.partition(chr(10))[0]}\n")
                formatter.write(f"  {'':{width}}  {example}\n" if example else "")


def _format_briefly(everyday: Mapping[str, str], topics: dict[str, str], formatter: Any) -> None:
    with formatter.section("Everyday commands"):
        formatter.write_dl(list(everyday.items()))
    others: dict[str, list[str]] = {}
    for name, topic in topics.items():
        if name not in everyday:
            others.setdefault(topic, []).append(name)
    with formatter.section("The rest (`decided COMMAND --help` says more)"):
        formatter.write_dl([(topic, ", ".join(names)) for topic, names in others.items()])


def _with_brief_option(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def run(*, brief: bool = False, **given: Any) -> None:
        token = output.is_brief.set(brief)
        try:
            command(**given)
        finally:
            output.is_brief.reset(token)

    signature = inspect.signature(command)
    option = inspect.Parameter(
        "brief", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=_BRIEF_OPTION
    )
    run.__signature__ = signature.replace(parameters=[*signature.parameters.values(), option])  # type: ignore[attr-defined]
    run.__annotations__ = command.__annotations__ | {"brief": _BRIEF_OPTION}
    return run
