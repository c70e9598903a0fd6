"""Reading decisions that are single statements, such as list items: `SQS (not Kafka) - it is managed`."""

import re
from itertools import pairwise

from decided.catalogue.fields import LONGEST_LINE
from decided.catalogue.reader import list_items, table_rows, without_code
from decided.catalogue.topics import (
    DATED,
    IDENTIFIER,
    Part,
    labelled_parts,
    lists_decisions,
    split_number,
    without_date,
)
from decided.catalogue.vocabulary import Term, exact_term
from decided.core.text import one_line

BOLD_LEAD = re.compile(r"\*\*([^*\n]{1,200}+)\*\*( ?(?:\([^()]{0,80}\))?(?::| [-\u2013\u2014]) )?")
_TURNED_DOWN = (
    r"\((?:not|over|instead of|rather than) ([^()]{1,80})\)| (?:instead of|rather than) ([^,.;(\n]{1,80})"
    r"|^(?:\S+ ){1,4}over (?!HTTP|TLS|SS[HL]|TCP|UDP|\d|the\b|time\b)([^,.;(\n]{1,60})"
)
_PHASE = r"(?i:(?:(?:phase|plan) \d[\w.-]*+,? ?)++|\d\d-\d\d|(?:pre-)?roadmap|init|decision): "


def is_stamped(text: str) -> bool:
    """Whether a text starts with a date, or with an id such as `D-01:`."""
    return bool(DATED.match(text) or re.match(rf"\**{IDENTIFIER}\**(?:[:.]| [-\u2013\u2014]) ", text))


def number_and_statement(item: str) -> tuple[str | None, str]:
    """Split off a list item's label. A tick, a date or a phase before the choice is dropped."""
    text = re.sub(
        rf"^(?:[\u2705\u2713\u2714] ?|\[[^\[\]]{{0,40}}\](?::| (?=\w)) ?|{_PHASE})", "", without_date(item)
    )
    number, rest = split_number(text) if re.match(rf"\W*{IDENTIFIER}|\*\*\d++\. ", text) else (None, text)
    text = f"**{rest}" if number and rest.partition("\n")[0].count("**") % 2 else without_date(rest)
    return number, text.removeprefix("** ")


def bold_leads(items: list[tuple[int, str]]) -> list[str]:
    return [bold[1].strip(":. ") for _, text in items if (bold := BOLD_LEAD.match(text))]


def items_in(body: str) -> list[tuple[int, str]]:
    """Split a text at each paragraph that starts in bold or is stamped, or else into its list items."""
    lines, visible = body.split("\n"), ["", *without_code(body).split("\n")]
    starts = [
        offset
        for offset, (above, line) in enumerate(pairwise(visible))
        if (is_stamped(line) and (line[0] == "[" or not above.strip() or is_stamped(above)))
        or ((bold := BOLD_LEAD.match(line)) and not above.strip() and not exact_term(bold[1].strip(":")))
    ]
    listed = [item for item in list_items(body) if item[1].strip("-*+")]
    if not starts or (listed and listed[0][0] < starts[0]):
        return listed
    return [
        (start, "\n".join(lines[start:end]).strip().removesuffix("---").strip())
        for start, end in pairwise([*starts, len(lines)])
    ]


def dated_decisions_in(body: str) -> list[tuple[int, str]]:
    """The items that have a date and then call themselves a decision."""
    dated = (item for item in items_in(body) if DATED.match(item[1]))
    return [item for item in dated if re.match(r"(?i)\W*deci(?:sion|ded)\b", without_date(item[1]))]


def statements_in(part: Part, subject: str) -> list[tuple[int, str]]:
    """Several decisions under one label: the list after `Design decisions:`, or lines with time stamps."""
    if lists_decisions(part.label):
        return list(list_items(part.text))
    is_dated = not subject and DATED.match(part.text.lstrip("*- "))
    return (items_in(part.text) or [(0, part.text)]) if is_dated else []


def question_answer_and_reason(text: str) -> tuple[str, str, str]:
    bold = BOLD_LEAD.match(text)
    # A few words before a colon name a subject. More are the choice itself, and stay in the answer.
    is_a_subject = bold and (bold[2] or bold[1].endswith(":")) and bold[1].count(" ") < 2
    is_a_label = bold and (is_a_subject or bold[1].endswith("?")) and text[bold.end() :].strip()
    lead, *parts = labelled_parts(text[bold.end() :] if bold and is_a_label else text, is_research=True)
    reason = next((part.text for part in parts if part.term is Term.RATIONALE), "")
    others = (f"{part.label}: {part.text}" for part in parts if part.term is not Term.RATIONALE)
    answer = "\n".join([lead.text, *others]).strip() or (bold[1] if bold else text)
    if bold:
        return bold[1].strip(":. "), answer, reason
    if not reason and (
        dash := re.search(r" (?:\u2014|--) (?![^()]{0,200}\))", answer[:LONGEST_LINE].partition("\n")[0])
    ):
        answer, reason = answer[: dash.start()], answer[dash.end() :]
    return first_sentence(answer), answer, reason


def turned_down_in(statement: str) -> list[str]:
    """The option that a statement turns down, as `SQS (not Kafka)` and `SQS over Kafka` do."""
    found = re.search(_TURNED_DOWN, statement[:300].replace("**", ""))
    return (
        [re.split(" (?:for|because|to|[\u2014-]) ", found[found.lastindex or 0])[0].strip()] if found else []
    )


def first_sentence(text: str) -> str:
    return one_line(re.split(r"(?<=[a-z`)]\.)[*_]* |\n\n", text)[0].replace("**", "").removeprefix("* "), 200)


def alternatives(text: str) -> list[str]:
    """The items of a list, the first column of a table, or else the whole text as one."""
    listed = [item for _, item in list_items(text)] or [row[0] for row in table_rows(text)[1:]] or [text]
    return [one_line(each, 300) for each in listed if each.strip()]
