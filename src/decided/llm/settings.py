"""Which model to ask. This spends money and sends text away, so no repository has a say in it."""

import os
import re
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from decided.core import inputs, limits
from decided.core.errors import DecisionError, invalid
from decided.settings import parse_toml
from decided.system import files
from decided.system.user_folders import config_folder


class ModelSettings(Struct, frozen=True):
    backend: Literal["auto", "claude", "codex", "url", "none"] = "auto"
    url: str | None = None
    name: str | None = None
    max_input_tokens: Annotated[int, Meta(gt=0)] = 150_000


def path() -> Path:
    return config_folder() / "config.toml"


def load() -> ModelSettings:
    """The table `[model]`, and over it the variables `DECIDED_MODEL_<KEY>`."""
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
        raise _bad(f"{error}. The back ends are auto, claude, codex, url and none.") from None
    if settings.backend == "url" and not re.match(r"https?://", settings.url or ""):
        raise _bad('url must be an address such as "http://127.0.0.1:8080/v1".')
    return settings


def _bad(cause: str, **details: object) -> DecisionError:
    return invalid(
        "model", f"The model's settings ({path()}, or DECIDED_MODEL_…): {cause}", path=str(path()), **details
    )
