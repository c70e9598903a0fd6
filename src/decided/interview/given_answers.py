"""The file that `--answers` names: a YAML map of key to text."""

import os

from decided.core import limits
from decided.core.errors import DecisionError, invalid
from decided.core.text import one_line
from decided.interview import yaml_text
from decided.ledger.files import os_cause
from decided.ledger.root import StrPath


def read(path: StrPath) -> dict[str, str]:
    """Another project's `answers.yaml` will do too."""
    name = one_line(os.fspath(path))

    def fault(cause: str, line: int | None) -> DecisionError:
        where = f"{name}, line {line}" if line else name
        return invalid("answers", f"Cannot read {where}: {cause}.", path=name, line=line)

    try:
        with open(path, "rb") as file:
            data = file.read(limits.SETTINGS_BYTES + 1)
    except OSError as error:
        raise fault(os_cause(error), None) from None
    if len(data) > limits.SETTINGS_BYTES:
        raise fault(f"it is over the limit of {limits.SETTINGS_BYTES >> 20} MiB", None)
    nodes = yaml_text.top_level(yaml_text.text_of(data, fault), fault)
    if "answers" in nodes:
        nodes = yaml_text.pairs(nodes["answers"], "answers", fault)
    return {key: yaml_text.typed(key, node, fault).text for key, node in nodes.items()}
