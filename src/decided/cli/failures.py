"""The one error handler: expected failures exit 1, bugs 3, and Ctrl-C 130."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from decided.cli.output import print_json
from decided.core import secrets
from decided.core.errors import DecisionError, ErrorCode
from decided.core.text import one_line, printable


@contextmanager
def handled(*, as_json: bool) -> Iterator[None]:
    try:
        yield
    except (typer.Exit, typer.Abort, typer.BadParameter, BrokenPipeError):
        raise
    except DecisionError as error:
        _report(error, as_json)
        raise typer.Exit(1) from None
    except Exception as error:
        _report(_bug(error), as_json)
        raise typer.Exit(3) from None


@contextmanager
def usage_errors_masked() -> Iterator[None]:
    """Mask secrets in usage errors. Typer quotes what it cannot parse, such as part of an unquoted answer."""
    try:
        yield
    except typer.TyperException as error:
        error.message = secrets.mask(error.message)
        raise


def unwind_when_ended() -> None:
    """Turn SIGTERM into a normal exit, so that work under way, such as a model call, is cleaned up."""
    import signal

    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))


def _report(error: DecisionError, as_json: bool) -> None:
    if as_json:
        print_json(error.as_json(), sys.stderr)
        return
    lines = [f"error: {error.message} [{error.code}]"]
    in_force = error.details.get("current") or error.details
    for rival in error.details.get("rivals") or [in_force]:
        if said := rival.get("final_answer") or rival.get("rationale"):
            lines.append(f"  {rival['decision_id']} is {rival['status']}: {one_line(said, 300)}")
    if hint := error.details.get("hint"):
        lines.append(f"  {hint}")
    print(printable("\n".join(lines)), file=sys.stderr)


def _bug(error: Exception) -> DecisionError:
    import tempfile
    import traceback

    message = f"This is a bug in decided: {type(error).__name__}: {one_line(str(error), 300)}."
    try:
        with tempfile.NamedTemporaryFile(
            "w",
            encoding="utf-8",
            errors="backslashreplace",
            prefix="decided-crash-",
            suffix=".log",
            delete=False,
        ) as log:
            log.write(secrets.mask("".join(traceback.format_exception(error))))
    except OSError:
        return DecisionError(ErrorCode.INTERNAL_ERROR, message)
    return DecisionError(
        ErrorCode.INTERNAL_ERROR, f"{message} Please report it with {log.name}", {"log": log.name}
    )
