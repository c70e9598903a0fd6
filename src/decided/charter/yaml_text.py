"""Reading the answers' YAML, and editing it so that people's comments and layout stay.

ruamel.yaml says where each value lies and writes the new one. Dumping the whole document would be simpler,
but that moves or drops comments in several places, such as before `---` and beside a block scalar.
"""

import io
import re
from collections.abc import Callable

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import CollectionNode, MappingNode, Node, ScalarNode
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from decided.core import limits
from decided.core.errors import DecisionError
from decided.core.text import one_line
from decided.support.files import decode

Fault = Callable[[str, int | None], DecisionError]
"""Makes the error for a cause and a line."""


def text_of(data: bytes, fault: Fault) -> str:
    try:
        return decode(data)
    except ValueError:
        raise fault("it is not text in UTF-8, UTF-16 or Windows-1252", None) from None


def compose(text: str) -> Node | None:
    """Parse the text into nodes, which keep each scalar's spelling and position."""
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


def quoted(text: str) -> str:
    """Quote the text on one line, so that every YAML version reads it back exactly."""
    yaml, stream = YAML(), io.StringIO()
    yaml.width = limits.SETTINGS_BYTES
    yaml.dump(DoubleQuotedScalarString(text), stream)
    return stream.getvalue().partition("\n")[0]


def put(text: str, parent: str | None, key: str, value: str, note: str | None = None) -> str:
    """Set a key, at the top or under `parent`, to the YAML `value`. `note` becomes a comment above it."""
    top = compose(text)
    if not isinstance(top, MappingNode):
        return re.sub(r"(?m)^(?:\.\.\.|~|null)$\n?", "", text) + f"{key}: {value}".rstrip() + "\n"
    within = _pair(top, parent) if parent else None
    mapping = within[1] if within else top
    if within and not (isinstance(mapping, MappingNode) and (mapping.value or top.flow_style)):
        if top.flow_style:
            return _replace(text, *within, f"{{{key}: {value}}}")
        text = _replace(text, *within, "")
        return _insert_line(text, _line_end(text, _end(within[0])), f"{_indent(within[0])}  {key}: {value}")
    assert isinstance(mapping, MappingNode)
    if pair := _pair(mapping, key):
        text = _replace(text, *pair, value)
        start = text.rfind("\n", 0, _start(pair[0])) + 1
        return (
            _insert_line(text, start, f"{_indent(pair[0])}# {note}")
            if note and not mapping.flow_style
            else text
        )
    if mapping.flow_style:
        at = _end(mapping.value[-1][1]) if mapping.value else _start(mapping) + 1
        return f"{text[:at]}{', ' if mapping.value else ''}{key}: {value or 'null'}{text[at:]}"
    indent = _indent(mapping.value[0][0])
    line = f"{indent}{key}: {value}".rstrip()
    if note:
        line = f"{indent}# {note}\n{line}"
    return _insert_line(text, _line_end(text, _value_end(text, *mapping.value[-1]) - 1), line)


def remove(text: str, parent: str, key: str) -> str:
    """Remove a key that has a line to itself. One with a comment beside it stays, with no value."""
    within = _pair(compose(text), parent)
    pair = _pair(within[1], key) if within else None
    if pair is None:
        return text
    text = _replace(text, *pair, "")
    start, end = text.rfind("\n", 0, _start(pair[0])) + 1, _line_end(text, _start(pair[0]))
    return text[:start] + text[end:] if re.fullmatch(r"[^#{,]*:\s*", text[start:end]) else text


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


def _replace(text: str, key: Node, old: Node, value: str) -> str:
    start, end = text.index(":", _end(key)) + 1, _value_end(text, key, old)
    first_line, wraps, _ = text[start:end].partition("\n")
    comment = re.search(r"^[\s|>+\-\d]*?(\s+#.*)", first_line) if wraps else None
    return text[:start] + f" {value}".rstrip() + (comment[1] if comment else "") + text[end:]


def _value_end(text: str, key: Node, value: Node) -> int:
    after_colon = text.index(":", _end(key)) + 1
    if alias := re.compile(r"\s*\*[^\s,}]+").match(text, after_colon):
        return alias.end()  # An alias's node lies at its anchor.
    if isinstance(value, CollectionNode) and not value.flow_style:
        last = value.value[-1]
        if isinstance(value, MappingNode):
            return _value_end(text, *last)
        return _value_end(text, key, last)
    if _start(value) == _end(value) or _start(value) < after_colon:
        return after_colon
    return len(text[: _end(value)].rstrip())


def _pair(mapping: Node | None, key: str) -> tuple[Node, Node] | None:
    pairs = mapping.value if isinstance(mapping, MappingNode) else ()
    return next((pair for pair in pairs if pair[0].value == key), None)


def _insert_line(text: str, at: int, line: str) -> str:
    return f"{text[:at]}{line}\n{text[at:]}"


def _line_end(text: str, at: int) -> int:
    return text.index("\n", at) + 1


def _indent(key: Node) -> str:
    return " " * int(key.start_mark.column)


def _start(node: Node) -> int:
    return int(node.start_mark.index)


def _end(node: Node) -> int:
    return int(node.end_mark.index)
