"""`search`, `why`, `precedent` and `recall`."""

from typing import Annotated, Any

import typer

from decided.cli import options as shared
from decided.cli.filters import filter_options, for_library
from decided.cli.listing import print_found
from decided.cli.options import Stdin, paths, text_option
from decided.cli.output import note, print_json, say
from decided.core.limits import DEFAULT_LEADS
from decided.recall import briefing
from decided.recall import precedent as precedents
from decided.recall import search as searching


@filter_options
def search(
    words: Annotated[
        list[str], typer.Argument(metavar="WORDS", help="Each must start a word of the decision.")
    ],
    *,
    mission: shared.Mission = None,
    limit: shared.Limit = searching.DEFAULT_LIMIT,
    leads: shared.Leads = DEFAULT_LEADS,
    exit_code: shared.ExitCode = False,
    root: shared.Root = None,
    as_json: shared.Json = False,
    **filters: Any,
) -> None:
    """Find the decisions that hold all of some words, best first.

    It looks in questions, answers, rationales, options, tags, files, people and missions' names,
    whatever their case and accents.

    \b
    decided search payment retr --current
    """
    found = searching.search(
        root, " ".join(words), mission, limit=limit, leads=leads, notify=note, **for_library(root, filters)
    )
    print_found(
        found,
        as_json,
        "No decision in the ledger holds all of these words.",
        exit_code,
    )


def why(
    path: Annotated[list[str], typer.Argument(metavar="PATH", help="Files or folders. They need not exist.")],
    *,
    mission: shared.Mission = None,
    limit: shared.Limit = searching.DEFAULT_LIMIT,
    leads: shared.Leads = DEFAULT_LEADS,
    root: shared.Root = None,
    as_json: shared.Json = False,
) -> None:
    """Show the current decisions about files or folders, and leads to others that may govern them.

    `decided amend ID --file PATH` turns a lead into a fact.

    \b
    decided why src/payments/retry.py
    """
    from decided.features import queries

    found = queries.why(root, paths(root, path), mission, limit=limit, leads=leads, notify=note)
    if found.feature and not as_json:
        feature = found.feature
        say(f"Feature {feature.feature_id}: {feature.title} ({feature.status.replace('_', ' ')})")
    print_found(
        found,
        as_json,
        "No current decision declares this path. `decided amend ID --file PATH` makes one do so.",
    )


def precedent(
    question: Annotated[
        list[str], typer.Argument(metavar="QUESTION", help="The question; - reads it from standard input.")
    ],
    *,
    mission: shared.Mission = None,
    limit: shared.Limit = precedents.DEFAULT_LIMIT,
    leads: shared.Leads = DEFAULT_LEADS,
    root: shared.Root = None,
    as_json: shared.Json = False,
) -> None:
    """Find the decisions that are nearest to a question, best first.

    Read them to judge whether one answers it. Leads may also come from ADRs, research.md and clarifications.

    \b
    decided precedent 'Where do we keep the orders?'
    """
    found = precedents.precedent(
        root, Stdin()("question", " ".join(question)), mission, limit=limit, leads=leads, notify=note
    )
    print_found(found, as_json, "No decision in the ledger shares most of the question's words.")


def recall(
    *,
    mission: shared.Mission = None,
    file: Annotated[
        list[str] | None, text_option("--file", "A file that you are about to change. Repeatable.", "PATH")
    ] = None,
    task: Annotated[
        str | None, text_option("--task", "What you are about to do. Adds what bears on it.", "WORDS")
    ] = None,
    root: shared.Root = None,
    as_json: shared.Json = False,
) -> None:
    """Print the briefing for a new conversation, in at most 8,000 bytes.

    \b
    decided recall --mission checkout
    """
    told = briefing.recall_briefing(
        root, mission, files=paths(root, file), task=Stdin()("task", task), notify=note
    )
    if as_json:
        print_json(told)
    else:  # The briefing itself names the missions that cannot be read.
        say(told.briefing or "Nothing is decided or waiting here yet.")
