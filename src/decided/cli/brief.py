"""The option `--brief`, for the commands that print decisions."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

from decided.cli import output
from decided.cli.options import flag

_OPTION = Annotated[
    bool, flag("--brief", "Give only each decision's id, state, question and answer, cut short.")
]


def with_brief_option(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def run(*, brief: bool = False, **given: Any) -> None:
        token = output.is_brief.set(brief)
        try:
            command(**given)
        finally:
            output.is_brief.reset(token)

    signature = inspect.signature(command)
    option = inspect.Parameter("brief", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=_OPTION)
    run.__signature__ = signature.replace(parameters=[*signature.parameters.values(), option])  # type: ignore[attr-defined]
    run.__annotations__ = command.__annotations__ | {"brief": _OPTION}
    return run
