"""The command line: parse, call the API, print. `decision_app` is for another Typer program to mount."""

from decided.cli.program import app, decision_app

__all__ = ["app", "decision_app"]
