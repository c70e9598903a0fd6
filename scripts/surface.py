"""The public surface, one fact a line. `tests/surface.txt` holds every fact that a release has had.

Run this to add the new ones. A test fails if one is gone, or is not yet there.
"""

import ast
import enum
import inspect
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer
from decided.mcp.tools import TOOLS

import decided
from decided.cli import app
from decided.core.findings import Kind
from decided.settings import Settings

ROOT = Path(__file__).parents[1]
SNAPSHOT = ROOT / "tests" / "surface.txt"


def commands(command: Any, name: str) -> Iterator[str]:
    yield f"command {name}"
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    for each in command.params:
        spellings = (
            [f"argument {arguments.index(each)}"] if each in arguments else each.opts + each.secondary_opts
        )
        yield from (f"command {name} {spelling}" for spelling in spellings)
    yield f"command {name} requires {sorted(each.opts[0] for each in command.params if each.required)}"
    for child, below in getattr(command, "commands", {}).items():
        yield from commands(below, f"{name} {child}")


def python() -> Iterator[str]:
    for name in decided.__all__:
        value = getattr(decided, name)
        yield f"python {name}"
        if isinstance(value, enum.EnumType):
            yield from (f"python {name}.{member.name} = {member.value}" for member in value)
        elif inspect.isfunction(value):
            parameters = inspect.signature(value).parameters.values()
            yield f"python {name} requires {[each.name for each in parameters if each.default is each.empty]}"
            for number, each in enumerate(parameters):
                place = "keyword" if each.kind is each.KEYWORD_ONLY else number
                default = "" if each.default is each.empty or callable(each.default) else f" = {each.default}"
                yield f"python {name}({place}: {each.name}{default})"
        yield from (f"python {name}.{field}" for field in getattr(value, "__struct_fields__", ()))


def keys(schema: Any, definitions: dict[str, Any], path: str, depth: int = 0) -> Iterator[str]:
    """A shared part is listed under each reply that holds it, since its name is no promise."""
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]]
    for inner in (*schema.get("anyOf", ()), *filter(None, [schema.get("items")])):
        yield from keys(inner, definitions, path, depth)
    for key, inner in schema.get("properties", {}).items() if depth < 2 else ():
        yield f"{path}.{key}"
        yield from keys(inner, definitions, f"{path}.{key}", depth + 1)


def contracts() -> Iterator[str]:
    for path in ROOT.glob("contracts/*.schema.json"):
        schema = json.loads(path.read_bytes())
        yield from keys(schema, schema.get("$defs", {}), f"json {path.name.partition('.')[0]}")
    document = json.loads((ROOT / "contracts/openapi.json").read_bytes())
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            route = f"route {method.upper()} {path}"
            yield f"{route} is {operation['operationId']}"
            yield from (route, *(f"{route} ?{each['name']}" for each in operation["parameters"]))
            for name, part in (
                ("body", operation.get("requestBody")),
                ("reply", operation["responses"]["200"]),
            ):
                schema = part["content"]["application/json"]["schema"] if part else {}
                yield from keys(schema, document["components"]["schemas"], f"{route} {name}")


def surface() -> set[str]:
    tools = (
        f"mcp {name} {field}"
        for name, tool in TOOLS.items()
        for field in tool.arguments.__struct_encode_fields__
    )
    names = [*(f"finding {kind}" for kind in Kind), *(f"setting {key}" for key in Settings.__struct_fields__)]
    return {*commands(typer.main.get_command(app), "decided"), *python(), *contracts(), *tools, *names}


def broken() -> set[str]:
    """The promised facts that no longer hold. A required argument may become optional."""
    now = surface()
    optional = {fact.partition(" = ")[0] + ")" for fact in now if fact.endswith(")")}
    required = dict(filter(None, map(_requirement, now)))

    def is_relaxed(fact: str) -> bool:
        was = _requirement(fact)
        return was is not None and was[0] in required and required[was[0]] <= was[1]

    return {fact for fact in promised() - now - optional if not is_relaxed(fact)}


def _requirement(fact: str) -> tuple[str, set[str]] | None:
    name, _, names = fact.partition(" requires ")
    return (name, set(ast.literal_eval(names))) if names else None


def promised() -> set[str]:
    return set(SNAPSHOT.read_text(encoding="utf-8").splitlines()) if SNAPSHOT.exists() else set()


if __name__ == "__main__":
    SNAPSHOT.write_text("".join(f"{fact}\n" for fact in sorted(promised() | surface())), encoding="utf-8")
