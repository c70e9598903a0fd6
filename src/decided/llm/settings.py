"""Which model to ask. Asking spends money and sends text away, so a repository's settings cannot choose."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta, Struct

from decided.core import inputs, limits
from decided.core.errors import DecisionError, invalid
from decided.core.text import one_line
from decided.support import files
from decided.support.settings import parse_toml
from decided.support.user_folders import config_folder

DEFAULT_SEMANTIC_MODEL = "Xenova/all-MiniLM-L6-v2"


class ModelSettings(Struct, frozen=True):
    backend: str = "auto"
    """`auto`, `url`, `none`, or the name of a coding agent."""
    url: str | None = None
    name: str | None = None
    max_input_tokens: Annotated[int, Meta(gt=0)] = 150_000


def path() -> Path:
    return config_folder() / "config.toml"


def load(agents: Iterable[str]) -> ModelSettings:
    """Read the table `[model]`, overridden by `DECIDED_MODEL_<KEY>`. `agents` are valid as back ends."""
    values = _table("model")
    known = ModelSettings.__struct_fields__
    values = {inputs.known_name("key", key, known, _settings_error): value for key, value in values.items()}
    values |= {key: value for key in known if (value := os.environ.get(f"DECIDED_MODEL_{key.upper()}"))}
    # Someone who names a server does not expect their text to go to another.
    values["backend"] = str(values.get("backend", "url" if values.get("url") else "auto")).strip().lower()
    try:
        settings = msgspec.convert(values, ModelSettings, strict=False)
    except msgspec.ValidationError as error:
        raise _settings_error(f"{error}.") from None
    if settings.backend not in (backends := ["auto", *agents, "url", "none"]):
        raise _settings_error(
            f"unknown backend '{one_line(settings.backend, 40)}'. The back ends are {', '.join(backends)}."
        )
    if settings.backend == "url" and not _is_address(settings.url or ""):
        raise _settings_error('url must be an address such as "http://127.0.0.1:8080/v1".')
    return settings


def semantic_model() -> str:
    """`DECIDED_SEMANTIC_MODEL`, or else `model` in the table `[semantic]`, or else the default."""
    values = {
        inputs.known_name("key", key, ["model"], _settings_error): value
        for key, value in _table("semantic").items()
    }
    name = os.environ.get("DECIDED_SEMANTIC_MODEL") or values.get("model", DEFAULT_SEMANTIC_MODEL)
    if not isinstance(name, str) or not (
        os.path.isabs(os.path.expanduser(name)) or re.fullmatch(r"none|\w[\w.-]*/[\w.-]+", name)
    ):
        raise _settings_error(
            f"the semantic model is a name such as {DEFAULT_SEMANTIC_MODEL}, a full path, or none."
        )
    return name


def _is_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(parts.hostname)


def _table(name: str) -> dict[str, Any]:
    try:
        data = files.read(path().parent, path().resolve(), limits.SETTINGS_BYTES)
    except DecisionError as error:
        raise _settings_error(f"{error.details['cause']}.") from None
    tables = (
        {each.lower(): value for each, value in parse_toml(data, _settings_error).items()} if data else {}
    )
    if not all(each in ("model", "semantic") and isinstance(value, dict) for each, value in tables.items()):
        raise _settings_error("its settings belong under a line [model] or [semantic].")
    return dict(tables.get(name, {}))


def _settings_error(cause: str, **details: object) -> DecisionError:
    return invalid(
        "model", f"The model's settings ({path()}, or DECIDED_MODEL_…): {cause}", path=str(path()), **details
    )
