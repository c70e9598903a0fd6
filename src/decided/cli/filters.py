"""The options that filter a list of decisions, derived from `recall.filters`."""

from inspect import Parameter
from typing import Annotated, Any

from decided.cli.options import flag, path, text_option
from decided.core.signatures import with_keywords
from decided.recall.filters import FILTERS, Filter


def _option(name: str, declared: Filter) -> Parameter:
    spelling = f"--{(declared.singular or name).replace('_', '-')}"
    annotation: Any
    if declared.metavar is None:
        annotation = Annotated[bool, flag(spelling, declared.help)]
    elif declared.repeatable:
        annotation = Annotated[
            list[str] | None, text_option(spelling, f"{declared.help} Repeatable.", declared.metavar)
        ]
    else:
        annotation = Annotated[str | None, text_option(spelling, declared.help, declared.metavar)]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=declared.default, annotation=annotation)


filter_options = with_keywords([_option(name, declared) for name, declared in FILTERS.items()])
"""Decorates a command that takes `**filters`."""


def for_library(root: str | None, filters: dict[str, Any]) -> dict[str, Any]:
    """The filters with `--file` made relative to the root."""
    return filters | {"file": path(root, filters["file"])}
