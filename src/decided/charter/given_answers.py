"""The file that `--answers` names: a YAML map of key to text."""

import os
from functools import partial
from pathlib import Path
from typing import BinaryIO

from decided.charter import yaml_text
from decided.core import limits
from decided.core.errors import DecisionError, invalid
from decided.core.text import one_line
from decided.support.files import check_named, os_cause
from decided.support.root import StrPath


def read(root: Path, path: StrPath) -> dict[str, str]:
    check_named(root, Path(path))
    try:
        with open(path, "rb") as file:
            return read_stream(file, os.fspath(path))
    except OSError as error:
        raise _fault(os.fspath(path), os_cause(error), None) from None


def read_stream(stream: BinaryIO, name: str) -> dict[str, str]:
    """Read answers by key, from a plain map or from another project's `answers.yaml`."""
    fault = partial(_fault, name)
    data = stream.read(limits.SETTINGS_BYTES + 1)
    if len(data) > limits.SETTINGS_BYTES:
        raise fault(f"it is over the limit of {limits.SETTINGS_BYTES >> 20} MiB", None)
    nodes = yaml_text.top_level(yaml_text.text_of(data, fault), fault)
    if "answers" in nodes:
        nodes = yaml_text.pairs(nodes["answers"], "answers", fault)
    return {key: yaml_text.typed(key, node, fault) for key, node in nodes.items()}


def _fault(name: str, cause: str, line: int | None) -> DecisionError:
    where = f"{one_line(name)}, line {line}" if line else one_line(name)
    return invalid("answers", f"Cannot read {where}: {cause}.", path=one_line(name), line=line)
