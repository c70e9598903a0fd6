"""One function, one row and one printer give a verb its command, batch call, tool and route."""

import inspect
from typing import Annotated

import pytest
import typer

import decided
from decided.api.verbs import VERBS
from decided.cli import app
from decided.core.arguments import Argument, parameters
from decided.web.api import OPERATIONS


@pytest.mark.parametrize("name", VERBS)
def test_every_parameter_of_a_verb_is_declared_and_so_reaches_every_interface(name):
    function = VERBS[name].function
    declared = {each.name for each in parameters(function)}
    assert declared == set(inspect.signature(function).parameters) - {"root", "notify"}
    assert getattr(decided, function.__name__) is function
    assert set(VERBS[name].json_arguments(name, {}).__struct_fields__) == declared
    if VERBS[name].topic:
        options = {each.name for each in typer.main.get_command(app).commands[name].params}
        assert declared - {"calls"} <= options  # A batch reads its calls from standard input.


def test_each_verb_that_writes_to_a_decision_has_a_route():
    routes = {
        each.path.rpartition("/")[2] for each in OPERATIONS if each.path.startswith("/api/decisions/{id}/")
    }
    assert routes >= {"resolve", "defer", "cancel", "supersede", "amend", "reopen", "withdraw"}


def test_a_misspelled_filter_is_refused_and_not_ignored(repo):
    with pytest.raises(TypeError, match="staus"):
        decided.list_decisions(repo.root, staus="open")


def test_an_argument_of_a_type_that_no_interface_reads_is_refused():
    def verb(root, labels: Annotated[list[str] | None, Argument("Labels.")] = None): ...

    with pytest.raises(TypeError, match="labels must be"):
        parameters(verb)
