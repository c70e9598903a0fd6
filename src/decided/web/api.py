"""The routes of the HTTP API, and the OpenAPI document that is derived from them.

A route's function takes the workspace, its query, the id in its path if it has one, and its `body` if it has
one. Its annotations and its docstring describe it.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, get_type_hints

import msgspec

from decided.api.verbs import VERBS
from decided.core.arguments import parameters
from decided.core.errors import ErrorReply
from decided.core.version import __version__
from decided.web import DEFAULT_PORT, decisions, features, inbox


class Operation(NamedTuple):
    method: str
    path: str
    call: Callable[..., Any]

    def types(self) -> tuple[Any, Any, Any]:
        """Return the types of the query, the body (None if there is none) and the reply."""
        hints = get_type_hints(self.call)
        return list(hints.values())[1], hints.get("body"), hints["return"]


OPERATIONS = (
    Operation("GET", "/api/decisions", decisions.page),
    Operation("GET", "/api/decisions/{id}", decisions.show),
    *(
        Operation("POST", f"/api/decisions/{{id}}/{name}", decisions.writing(name))
        for name, verb in VERBS.items()
        if verb.effect == "decides"
        and any(each.name.startswith("decision_id") for each in parameters(verb.function))
    ),
    Operation("POST", "/api/missions/{id}/withdraw-waiting", decisions.withdraw_waiting),
    Operation("POST", "/api/share", decisions.share),
    Operation("GET", "/api/precedent", decisions.precedent),
    Operation("GET", "/api/passages", decisions.passages),
    Operation("GET", "/api/activity", decisions.activity),
    Operation("GET", "/api/findings", decisions.findings),
    Operation("GET", "/api/diff", decisions.diff),
    Operation("GET", "/api/stale", decisions.stale),
    Operation("GET", "/api/owners", decisions.owners),
    Operation("GET", "/api/files", decisions.files),
    Operation("GET", "/api/people", decisions.people),
    Operation("GET", "/api/tags", decisions.tags),
    Operation("GET", "/api/missions", decisions.missions),
    Operation("GET", "/api/projects", decisions.projects),
    Operation("GET", "/api/features", features.page),
    Operation("GET", "/api/features/{id}", features.show),
    Operation("GET", "/api/inbox", inbox.state),
    Operation("POST", "/api/inbox/{id}/promote", inbox.promote),
    Operation("POST", "/api/inbox/{id}/dismiss", inbox.dismiss),
    Operation("POST", "/api/inbox/{id}/restore", inbox.restore),
    Operation("POST", "/api/capture", inbox.capture),
)

_FAILURES = {
    "400": "A parameter is bad, and `details.field` names it.",
    "401": "The token is missing or wrong.",
    "403": "The Host or the Origin is foreign.",
    "404": "There is no such thing.",
    "409": "The decision's state does not allow this.",
    "default": "The body is over 1 MiB, or the files cannot be read or written.",
}


def openapi() -> dict[str, Any]:
    kinds = list(dict.fromkeys(kind for each in OPERATIONS for kind in each.types()[1:] if kind))
    references, schemas = msgspec.json.schema_components(
        [*kinds, ErrorReply], ref_template="#/components/schemas/{name}"
    )
    content = {
        kind: {"content": {"application/json": {"schema": reference}}}
        for kind, reference in zip([*kinds, ErrorReply], references, strict=True)
    }
    for schema in schemas.values():
        schema["description"] = " ".join(schema.get("description", "").split())
    paths: dict[str, dict[str, Any]] = {}
    for operation in OPERATIONS:
        paths.setdefault(operation.path, {})[operation.method.lower()] = _described(operation, content)
    return {
        "openapi": "3.1.0",
        "info": {"title": "decided", "version": __version__},
        "servers": [
            {"url": "http://127.0.0.1:{port}", "variables": {"port": {"default": str(DEFAULT_PORT)}}}
        ],
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": schemas,
            "responses": {
                name: {"description": text, **content[ErrorReply]} for name, text in _FAILURES.items()
            },
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _described(operation: Operation, content: dict[type, dict[str, Any]]) -> dict[str, Any]:
    query, body, reply = operation.types()
    parameters: list[dict[str, Any]] = []
    if "{id}" in operation.path:
        parameters.append({"name": "id", "in": "path", "required": True, "schema": {"type": "string"}})
    for each in msgspec.structs.fields(query):
        (schema,), parts = msgspec.json.schema_components([each.type])
        schema = [*parts.values(), *schema.get("anyOf", [schema])][0]
        default = {} if each.default in (None, msgspec.NODEFAULT) else {"default": each.default}
        parameters.append({"name": each.encode_name, "in": "query", "schema": schema | default})
    failures = {status: {"$ref": f"#/components/responses/{status}"} for status in _FAILURES}
    return {
        "operationId": f"{operation.call.__module__.rpartition('.')[2]}_{operation.call.__name__}",
        "summary": operation.call.__doc__,
        "parameters": parameters,
        **(
            {
                "requestBody": {
                    "required": any(f.required for f in msgspec.structs.fields(body)),
                    **content[body],
                }
            }
            if body
            else {}
        ),
        "responses": {"200": {"description": "Done.", **content[reply]}, **failures},
    }
