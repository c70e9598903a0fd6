"""Python, the command line, MCP and HTTP take the same arguments for each verb."""

import inspect

import pytest
import typer

import decided
from decided.cli import app
from decided.mcp.tools import TOOLS
from decided.web.api import OPERATIONS

VERBS = {
    "open": decided.open_decision,
    "resolve": decided.resolve_decision,
    "defer": decided.defer_decision,
    "cancel": decided.cancel_decision,
    "record": decided.record_decision,
    "supersede": decided.supersede_decision,
    "amend": decided.amend_decision,
    "reopen": decided.reopen_decision,
    "withdraw": decided.withdraw_decisions,
    "batch": decided.run_batch,
    "verify": decided.verify,
    "diff": decided.diff_decisions,
    "repair": decided.repair,
    "list": decided.list_decisions,
    "show": decided.show_decision,
    "search": decided.search,
    "why": decided.why,
    "precedent": decided.precedent,
    "recall": decided.recall_briefing,
}
ROUTES = {
    "list": "/api/decisions",
    "precedent": "/api/precedent",
    "show": "/api/decisions/{id}",
    "resolve": "/api/decisions/{id}/resolve",
    "supersede": "/api/decisions/{id}/supersede",
    "amend": "/api/decisions/{id}/amend",
    "reopen": "/api/decisions/{id}/reopen",
    "withdraw": "/api/decisions/{id}/withdraw",
}
OTHER_SPELLINGS = {
    "files": "file",
    "tags": "tag",
    "drop_files": "drop_file",
    "drop_tags": "drop_tag",
    "asked": "question",
    "options": "option",
    "origin_flow": "flow",
    "start": "since",
    "end": "until",
}
ONLY_IN_PYTHON = {"root", "notify"}
# Python has `with_precedents`, and no output or exit code to choose.
ONLY_IN_MCP = {"precedents"}
ONLY_IN_CLI = {"root", "as_json", "format_", "exit_code", "fail_on_stale", "comment", "brief", *ONLY_IN_MCP}
ONLY_IN_HTTP = {"project", "cursor", "order", "q", "waiting", "overdue"}


def spelled(names):
    return {OTHER_SPELLINGS.get(name, name) for name in names}


def in_python(verb):
    names = spelled(inspect.signature(VERBS[verb]).parameters) - ONLY_IN_PYTHON
    return names | {"leads"} if verb == "open" else names  # That is an argument of `with_precedents`.


@pytest.mark.parametrize("verb", VERBS)
def test_a_command_takes_what_its_function_takes(verb):
    command = typer.main.get_command(app).commands[verb]
    on_standard_input = {"calls"} if verb == "batch" else set()
    assert spelled(each.name for each in command.params) - ONLY_IN_CLI == in_python(verb) - on_standard_input


@pytest.mark.parametrize("verb", VERBS)
def test_a_tool_takes_what_its_function_takes(verb):
    assert spelled(TOOLS[verb].arguments.__struct_fields__) - ONLY_IN_MCP == in_python(verb)


@pytest.mark.parametrize(("verb", "path"), ROUTES.items())
def test_a_route_takes_what_its_function_takes(verb, path):
    [(query, body, _)] = [each.types() for each in OPERATIONS if each.path == path]
    names = [*query.__struct_fields__, *(body.__struct_fields__ if body else ())]
    searching = {"leads"} if verb == "list" else set()  # This route is `search` and `why` too.
    in_the_path = {"decision_id", *(("decision_ids", "waiting") if verb == "withdraw" else ())}
    assert spelled(names) - ONLY_IN_HTTP - searching == in_python(verb) - in_the_path


def test_every_verb_of_the_ledger_is_compared():
    assert set(typer.main.get_command(decided.cli.decision_app).commands) == set(VERBS)


def test_a_misspelled_filter_is_refused_and_not_ignored(repo):
    with pytest.raises(TypeError, match="staus"):
        decided.list_decisions(repo.root, staus="open")
