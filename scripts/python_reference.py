"""The Python reference, made from the docstrings of the public API."""

import enum
import inspect
import re
from collections.abc import Callable
from typing import Any

import decided
from decided.core.arguments import parameters

_INTRODUCTION = """# Python reference

Generated from the docstrings by `scripts/generate.py`. [The ledger](ledger.md#python) has an example. Import
every name from `decided`. A function that fails raises `DecisionError`, with [a code](ledger.md#errors).
Paths are relative to the root.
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


def _default(parameter: inspect.Parameter) -> str:
    if parameter.default is parameter.empty:
        return "required"
    value = parameter.default.value if isinstance(parameter.default, enum.Enum) else parameter.default
    return "" if callable(value) else f"`{value!r}`"


def _function(name: str, function: Callable[..., Any]) -> str:
    """Raises `KeyError` for a parameter that the docstring does not describe."""
    signature, described = inspect.signature(function), _described_parameters(function)
    taken = signature.parameters.values()
    bare = inspect.Signature([each.replace(annotation=each.empty, default=each.empty) for each in taken])
    call = f"{name}{bare} -> {getattr(signature.return_annotation, '__name__', None)}"
    rows = [f"| `{each.name}` | {_default(each)} | {described[each.name]} |" for each in taken]
    table = "\n".join(["| Parameter | Default | Meaning |", "|---|---|---|", *rows]) if rows else ""
    summary = inspect.getdoc(function).partition("\n\nArgs:")[0]
    return f"### {name}\n\n`{call}`\n\n{summary}\n\n{table}".rstrip() + "\n"


def _class(name: str, kind: type) -> str:
    if isinstance(kind, enum.EnumType):
        parts = "Values: " + ", ".join(f"`{member.value}`" for member in kind) + "."
    else:
        fields = getattr(kind, "__struct_fields__", None) or getattr(kind, "_fields", ())
        parts = "Attributes: " + ", ".join(f"`{field}`" for field in fields) + "." if fields else ""
    return f"### {name}\n\n{inspect.getdoc(kind)}\n\n{parts}".rstrip() + "\n"


def reference() -> str:
    public = {name: getattr(decided, name) for name in sorted(decided.__all__)}
    functions = [_function(name, value) for name, value in public.items() if inspect.isfunction(value)]
    classes = [_class(name, value) for name, value in public.items() if inspect.isclass(value)]
    return "\n".join([_INTRODUCTION, "## Functions\n", *functions, "## Types\n", *classes])
