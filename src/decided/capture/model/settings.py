"""Which model to ask. This spends money and sends text away, so no repository has a say in it."""

import os
import re
import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from decided.core.errors import DecisionError, invalid
from decided.core.text import decode, one_line
from decided.ledger.homes import config_folder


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
        table = tomllib.loads(decode(path().read_bytes())) if path().is_file() else {}
    except (OSError, ValueError) as error:
        raise _bad(f"it cannot be read as TOML: {error}.") from None
    values = table.get("model", {})
    if not isinstance(values, dict) or table.keys() - {"model"}:
        raise _bad("its settings belong under a line [model].")
    known = ModelSettings.__struct_fields__
    values = {key.lower().replace("-", "_"): value for key, value in values.items()}
    for key in values.keys() - set(known):
        raise _bad(
            f"unknown key '{one_line(key, 60)}'. Did you mean '{get_close_matches(key, known, 1, 0)[0]}'?"
        )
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


def _bad(cause: str) -> DecisionError:
    return invalid("model", f"The model's settings ({path()}, or DECIDED_MODEL_…): {cause}", path=str(path()))
