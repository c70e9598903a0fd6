"""The Python reference, made from the docstrings of the public API."""

import enum
import inspect
import re
from collections.abc import Callable, Iterable
from typing import Any

import decided
from decided.core.arguments import parameters

_INTRODUCTION = """# Python reference

Generated from the docstrings by `scripts/generate.py`. [The ledger](ledger.md#python) has an example. Import
every name from `decided`. A function that fails raises `DecisionError`, with [a code](ledger.md#errors).
Paths are relative to the root. A parameter is described under its function, or else here.
A type is shown with its attributes.
"""
_IN_EVERY_FUNCTION = {
    "root": "The repository's root. None finds it as the command line does.",
    "notify": "Called with each message for the user, such as progress or a warning.",
}


def _described_parameters(function: Callable[..., Any]) -> dict[str, str]:
    """What the signature says of each parameter, or else the docstring's `Args:` section."""
    section = inspect.getdoc(function).partition("Args:\n")[2]
    items = re.findall(r"(?m)^ {4}(\S+): (.*(?:\n {8}.*)*)", section)
    in_docstring = {name: " ".join(text.split()) for name, text in items}
    return (
        _IN_EVERY_FUNCTION | in_docstring | {each.name: each.argument.help for each in parameters(function)}
    )


class Shared:
    """The descriptions that several functions or commands give of a parameter, to be printed once."""

    def __init__(self, meanings_by_user: dict[str, dict[str, str]]) -> None:
        users: dict[tuple[str, str], list[str]] = {}
        for user, meanings in meanings_by_user.items():
            for pair in meanings.items():
                users.setdefault(pair, []).append(user)
        self.users = {pair: names for pair, names in users.items() if len(names) > 1}

    def table(self) -> str:
        """A name's commonest meaning comes first. Each of its other meanings says where it applies."""
        cells: dict[str, str] = {}
        for (name, meaning), users in sorted(self.users.items(), key=lambda row: (row[0][0], -len(row[1]))):
            cells[name] = f"{cells[name]}<br>In {quoted(users)}: {meaning}" if name in cells else meaning
        return "| Name | Meaning |\n|---|---|\n" + "".join(
            f"| `{n}` | {cell} |\n" for n, cell in cells.items()
        )

    def list_others(self, meanings: dict[str, str]) -> str:
        return "\n".join(
            f"- `{name}`: {text}" for name, text in meanings.items() if (name, text) not in self.users
        )


def quoted(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def section(*paragraphs: str) -> str:
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _meanings(function: Callable[..., Any]) -> dict[str, str]:
    """Raises `KeyError` for a parameter that the docstring does not describe."""
    described = _described_parameters(function)
    return {name: described[name] for name in inspect.signature(function).parameters}


def _plain(parameter: inspect.Parameter) -> inspect.Parameter:
    """The parameter without its annotation, and with a default that prints the same in every run."""
    default = parameter.default
    if isinstance(default, enum.Enum):
        default = default.value
    elif callable(default) and default is not parameter.empty:
        default = ...
    return parameter.replace(annotation=parameter.empty, default=default)


def _function(name: str, function: Callable[..., Any], shared: Shared) -> str:
    signature = inspect.signature(function)
    plain = str(inspect.Signature(map(_plain, signature.parameters.values()))).replace("=Ellipsis", "=...")
    call = f"`{name}{plain} -> {getattr(signature.return_annotation, '__name__', None)}`"
    summary = inspect.getdoc(function).partition("\n\nArgs:")[0]
    return section(f"### {name}", call, summary, shared.list_others(_meanings(function)))


def _fields(kind: type) -> tuple[str, ...]:
    return getattr(kind, "__struct_fields__", None) or getattr(kind, "_fields", ())


def _class(name: str, kind: type) -> str:
    base = kind.__base__
    if isinstance(kind, enum.EnumType):
        parts = f"one of {quoted(member.value for member in kind)}"
    elif base.__name__ in decided.__all__ and _fields(base):
        parts = (
            f"those of `{base.__name__}`, and {quoted(n for n in _fields(kind) if n not in _fields(base))}"
        )
    else:
        parts = quoted(_fields(kind))
    return section(f"**{name}** ({parts})" if parts else f"**{name}**", inspect.getdoc(kind))


def reference() -> str:
    public = {name: getattr(decided, name) for name in sorted(decided.__all__)}
    functions = {name: value for name, value in public.items() if inspect.isfunction(value)}
    shared = Shared({name: _meanings(function) for name, function in functions.items()})
    return "\n".join(
        [
            _INTRODUCTION,
            shared.table(),
            "## Functions\n",
            *(_function(name, function, shared) for name, function in functions.items()),
            "## Types\n",
            *(_class(name, value) for name, value in public.items() if inspect.isclass(value)),
        ]
    )
