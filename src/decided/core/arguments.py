"""How a verb declares its arguments: once, in its signature, as `Annotated[type, Argument(...)]`.

The command's options, the JSON that batches, MCP and HTTP take, and the manual are all derived from that.
The aliases here are the arguments that several verbs share.
"""

import functools
import inspect
from collections.abc import Callable, Iterable
from datetime import date
from enum import StrEnum
from os import PathLike
from types import UnionType
from typing import Annotated, Any, NamedTuple, TypedDict, TypeVar, Union, cast, get_args, get_origin

from decided.core import limits
from decided.core.details import Decider

_Function = TypeVar("_Function", bound=Callable[..., Any])
StrPath = str | PathLike[str]
OneOrMany = str | Iterable[str] | None


class Argument(NamedTuple):
    """What an argument means, and how it is spelled where that differs from the parameter's name."""

    help: str
    metavar: str = "TEXT"
    """What `--help` calls its value. At the command line a `TEXT` of `-` is read from standard input, and a
    `PATH` starts at the working directory."""
    flag: str | None = None
    """Its name at the command line and in a URL, where each value of a list is given by itself."""
    key: str | None = None
    """Its name in JSON."""
    choices: type[StrEnum] | None = None
    most: int | None = None
    alias: str | None = None
    """A second flag at the command line."""

    def __repr__(self) -> str:
        return repr(self.help)


class Parameter(NamedTuple):
    """One declared parameter of a verb's function."""

    name: str
    argument: Argument
    kind: type
    """The type of a single value: `str`, `int` or `bool`."""
    takes_one: bool
    takes_many: bool
    is_required: bool
    default: Any
    is_positional: bool


def parameters(function: Callable[..., Any]) -> list[Parameter]:
    """Return the parameters that have an `Argument`. The interface supplies the rest, such as `root`."""
    found = []
    for each in inspect.signature(function).parameters.values():
        if get_origin(each.annotation) is Annotated:
            annotation, argument = get_args(each.annotation)
            is_union = get_origin(annotation) in (Union, UnionType)
            types = {get_origin(one) or one for one in (get_args(annotation) if is_union else [annotation])}
            if not types & {str, int, bool, Iterable}:
                raise TypeError(f"{each.name} must be a str, an int, a bool or an Iterable of str.")
            is_optional = each.default is not each.empty or type(None) in types
            found.append(
                Parameter(
                    name=each.name,
                    argument=argument,
                    kind=bool if bool in types else int if int in types else str,
                    takes_one=Iterable not in types or str in types,
                    takes_many=Iterable in types,
                    is_required=not is_optional,
                    default=None if each.default is each.empty else each.default,
                    is_positional=each.kind is not each.KEYWORD_ONLY and each.name != "mission",
                )
            )
    return found


def with_keywords(declared: dict[str, Any]) -> Callable[[_Function], _Function]:
    """A decorator that lists these annotated names in place of `**keywords`, each off or None by default.

    Any other keyword raises `TypeError`, as it would if they were written out.
    """
    keywords = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=False if get_args(hint)[0] is bool else None,
            annotation=hint,
        )
        for name, hint in declared.items()
    ]

    def decorate(function: _Function) -> _Function:
        signature = inspect.signature(function)
        *written, _ = signature.parameters.values()
        signature = signature.replace(parameters=[*written, *keywords])

        @functools.wraps(function)
        def checked(*arguments: Any, **given: Any) -> Any:
            signature.bind(*arguments, **given)
            return function(*arguments, **given)

        checked.__signature__ = signature  # type: ignore[attr-defined]
        return cast(_Function, checked)

    return decorate


OnlyMission = Annotated[str | None, Argument("Only this mission, by its name, number or id.", "MISSION")]
ItsMission = Annotated[
    str | None, Argument("The decision's mission, if the id alone is not enough.", "MISSION")
]
DecisionId = Annotated[str, Argument("The decision's id, or 6 or more characters of either end.", "ID")]
ResolvedBy = Annotated[str | None, Argument("Who decided, if not the actor.", "WHO")]
Actor = Annotated[str, Argument("Who makes this call.", "WHO")]
By = Annotated[
    str | None, Argument("Who decides: agent, or human for what a person has said.", "KIND", choices=Decider)
]
Owner = Annotated[str | None, Argument("Who should answer it.", "WHO")]
Due = Annotated[str | date | None, Argument("The day by which an answer is needed, as YYYY-MM-DD.", "DATE")]
Files = Annotated[
    Iterable[StrPath] | None,
    Argument("Files, folders or globs that it concerns. !GLOB leaves some out.", "PATH", "file"),
]
Tags = Annotated[Iterable[str] | None, Argument("Tags to add.", "TAG", "tag")]
DryRun = Annotated[bool, Argument("Check everything and write nothing.")]
Since = Annotated[str | date | None, Argument("From this day, time or age, such as 7d.", "WHEN")]
Until = Annotated[str | date | None, Argument("Through this day, time or age.", "WHEN")]
Limit = Annotated[int | None, Argument("The most to give.", "N")]
Leads = Annotated[
    int,
    Argument("How many leads to give: decisions that are near but no sure hit.", "N", most=limits.LIST_ITEMS),
]


class RuleArguments(TypedDict, total=False):
    """One argument for each kind of rule."""

    forbid: Annotated[
        Iterable[str] | None,
        Argument(
            "RE2 patterns that no line of its files may match. With no files, of any tracked file.", "PATTERN"
        ),
    ]
    require: Annotated[
        Iterable[str] | None,
        Argument("RE2 patterns that some line of each of its files must match.", "PATTERN"),
    ]
    forbid_path: Annotated[Iterable[str] | None, Argument("Paths or globs where no file may exist.", "PATH")]
    checked_by: Annotated[
        Iterable[str] | None,
        Argument(
            "Tests or lint rules that hold it, as PATH or PATH::NAME. They must exist, and are not run.",
            "PATH",
        ),
    ]


with_rule_arguments = with_keywords(RuleArguments.__annotations__)
