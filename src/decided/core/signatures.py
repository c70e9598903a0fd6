"""Giving a function that takes `**keywords` a signature that names each keyword."""

import functools
import inspect
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, cast

_Function = TypeVar("_Function", bound=Callable[..., Any])


def with_keywords(keywords: Iterable[inspect.Parameter]) -> Callable[[_Function], _Function]:
    """A decorator that lists `keywords` in place of `**keywords`, for `help()`, Typer and the manual.

    Any other keyword raises `TypeError`, as it would if they were written out.
    """

    def decorate(function: _Function) -> _Function:
        signature = inspect.signature(function)
        *written, _ = signature.parameters.values()
        signature = signature.replace(parameters=[*written, *keywords])

        @functools.wraps(function)
        def checked(*arguments: Any, **given: Any) -> Any:
            signature.bind(*arguments, **given)
            return function(*arguments, **given)

        checked.__signature__ = signature  # type: ignore[attr-defined]
        checked.__annotations__ = {name: each.annotation for name, each in signature.parameters.items()}
        checked.__annotations__["return"] = signature.return_annotation
        return cast(_Function, checked)

    return decorate
