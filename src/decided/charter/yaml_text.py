"""Reading answers out of YAML as the text that was typed, so that `3.10` and `no` stay what they are."""

import re
from collections.abc import Callable

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode

from decided.core.errors import DecisionError
from decided.core.text import one_line
from decided.support.text import decode

Fault = Callable[[str, int | None], DecisionError]
"""Makes the error for a cause and a line."""


def text_of(data: bytes, fault: Fault) -> str:
    try:
        return decode(data)
    except ValueError:
        raise fault("it is not text in UTF-8, UTF-16 or Windows-1252", None) from None


def compose(text: str) -> Node | None:
    """Nodes hold each scalar as it was typed, and where it lies."""
    node: Node | None = YAML(typ="safe", pure=True).compose(text)
    return node


def top_level(text: str, fault: Fault) -> dict[str, Node]:
    try:
        return pairs(compose(text), "the file", fault)
    except YAMLError as error:
        raise _not_yaml(error, text, fault) from None
    except RecursionError:
        raise fault("it is nested too deeply", None) from None


def pairs(node: Node | None, what: str, fault: Fault) -> dict[str, Node]:
    if node is None or _is_null(node):
        return {}
    if not isinstance(node, MappingNode):
        raise fault(f"{what} must be a map, with lines such as `review_policy: One peer`", line_of(node))
    found: dict[str, Node] = {}
    for key, value in node.value:
        name = key.value if isinstance(key, ScalarNode) else None
        if name is None or name in found:
            raise fault(
                f"'{one_line(name, 60)}' is given twice" if name else "a key must be text", line_of(key)
            )
        found[name] = value
    merged = found.pop("<<", None)
    return pairs(merged, "<<", fault) | found


def typed(key: str, node: Node, fault: Fault) -> str:
    """The answer exactly as it was typed, or an empty string if there is none."""
    if not isinstance(node, ScalarNode):
        raise fault(f"the answer to {one_line(key, 60)} must be text, so put it in quotes", line_of(node))
    if node.value and not node.style and re.compile(r" #\d").match(node.end_mark.buffer, node.end_mark.index):
        raise fault(f"a # cuts the answer to {one_line(key, 60)} short, so put it in quotes", line_of(node))
    tag = str(node.tag)  # To YAML, an unquoted `!defer` is a tag.
    return ("" if _is_null(node) else f"{tag} {node.value}" if tag.startswith("!") else node.value).strip()


def line_of(node: Node) -> int:
    return int(node.start_mark.line) + 1


def _not_yaml(error: YAMLError, text: str, fault: Fault) -> DecisionError:
    if unseen := re.search(r"(?m)^[ \u00a0]*(\t)|^ *(?:[\w-]+:)?(\u00a0)", text):
        what = "a tab" if unseen[1] else "a no-break space"
        return fault(f"it has {what} where YAML needs plain spaces", text.count("\n", 0, unseen.start()) + 1)
    problem = getattr(error, "problem", None) or getattr(error, "reason", None) or error
    mark, context = getattr(error, "problem_mark", None), getattr(error, "context_mark", None)
    # An unclosed quote or bracket is noticed lines later, and is mended where it opens.
    opens_earlier = any(
        word in (getattr(error, "context", None) or "") for word in ("quoted", "flow", "simple")
    )
    mark = context if context and (opens_earlier or not mark) else mark
    line = mark.line if mark else text.count("\n", 0, getattr(error, "position", 0))
    return fault(f"it is not valid YAML ({one_line(str(problem), 200)})", line + 1)


def _is_null(node: Node) -> bool:
    return isinstance(node, ScalarNode) and str(node.tag).endswith(":null")
