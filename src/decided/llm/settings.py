"""Which model to ask. This spends money and sends text away, so no repository has a say in it."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from decided.core import inputs, limits
from decided.core.errors import DecisionError, invalid
from decided.core.text import one_line
from decided.settings import parse_toml
from decided.system import files
from decided.system.user_folders import config_folder


class ModelSettings(Struct, frozen=True):
    backend: str = "auto"
    """`auto`, `url`, `none`, or the name of a coding agent."""
    url: str | None = None
    name: str | None = None
    max_input_tokens: Annotated[int, Meta(gt=0)] = 150_000


def path() -> Path:
    return config_folder() / "config.toml"


def load(agents: Iterable[str]) -> ModelSettings:
    """The table `[model]`, overridden by the variables `DECIDED_MODEL_<KEY>`. `agents` may be back ends."""
    try:
        data = files.read(path().parent, path().resolve(), limits.SETTINGS_BYTES)
    except DecisionError as error:
        raise _bad(f"{error.details['cause']}.") from None
    table = {name.lower(): value for name, value in parse_toml(data or b"", _bad).items()}
    values = table.get("model", {})
    if not isinstance(values, dict) or table.keys() - {"model"}:
        raise _bad("its settings belong under a line [model].")
    known = ModelSettings.__struct_fields__
    values = {inputs.known_name("key", key, known, _bad): value for key, value in values.items()}
    values |= {key: value for key in known if (value := os.environ.get(f"DECIDED_MODEL_{key.upper()}"))}
    # Someone who names a server does not expect their text to go to another.
    values["backend"] = str(values.get("backend", "url" if values.get("url") else "auto")).strip().lower()
    try:
        settings = msgspec.convert(values, ModelSettings, strict=False)
    except msgspec.ValidationError as error:
        raise _bad(f"{error}.") from None
    if settings.backend not in (backends := ["auto", *agents, "url", "none"]):
        raise _bad(
            f"unknown backend '{one_line(settings.backend, 40)}'. The back ends are {', '.join(backends)}."
        )
    if settings.backend == "url" and not re.match(r"https?://", settings.url or ""):
        raise _bad('url must be an address such as "http://127.0.0.1:8080/v1".')
    return settings


def _bad(cause: str, **details: object) -> DecisionError:
    return invalid(
        "model", f"The model's settings ({path()}, or DECIDED_MODEL_…): {cause}", path=str(path()), **details
    )
