"""What the status of a written decision says."""

import re

from decided.catalogue.vocabulary import Term, exact_term, leading_term

STATES = (Term.PROPOSED, Term.ACCEPTED, Term.REJECTED, Term.SUPERSEDED)
"""In the order in which a record passes through them."""
# These words name a part of a record as a heading, and a state as a status.
_AS_STATE = {Term.PROPOSAL: Term.PROPOSED, Term.DECISION: Term.ACCEPTED}
_STATE_IN_A_SENTENCE = r"(?i)(?<!not )\b(?:accepted|approved|proposed|draft|rejected|deprecated|superseded)\b"
_AFTER_A_STATE = r"$|(?:by|on|in|at|as|since|see|after|with|for|adr|\w+ly)\b|\w+$"


def state_of(written: str) -> Term | None:
    """One of `STATES`, or None if the words are not known.

    A status may list a record's history, in any order, and then the furthest state counts.
    """
    first, *later = _statements(written) or [""]
    states = [_opening_state(first)]
    for statement in later:
        term, rest = leading_term(re.split(r"[.,:;(\[]", statement.lstrip("([ "))[0])
        if re.match(_AFTER_A_STATE, rest) and (term is not Term.PROPOSED or not states[0]):
            states.append(term)
    return max((state for state in states if state in STATES), key=STATES.index, default=None)


def _statements(written: str) -> list[str]:
    """The lines, with each wrapped one joined up, and without what is struck out or left unticked."""
    statements: list[str] = []
    previous = ""
    for line in re.sub(r"~~[^~]*+~~|(?m:^[ \t*+-]*+\[ \].*)|\[[xX]\]|</?\w++>|:\w++:", "", written).split(
        "\n"
    ):
        if line.lstrip()[:1].islower() and len(previous.split()) >= 3 and statements:
            statements[-1] += f" {line}"
        elif re.search(r"[^\W\d_]", line):
            statements.append(re.sub(r"^[\W\d_]*+", "", line))
        previous = line
    return statements


def _opening_state(statement: str) -> Term | None:
    term, _ = leading_term(statement)
    if term is Term.SUPERSEDED and re.search(r"(?i)^\w+\W+(?:part(?:ial)?ly|in part)\b", statement):
        return Term.ACCEPTED
    if term in STATES:
        return term
    if term in _AS_STATE and not re.search(r"(?i)pending|needed|required", statement):
        return _AS_STATE[term]
    if re.match(r"(?i)super.?[sc]ee?des|replaces|amends", statement):  # A link alone: the record stands.
        return Term.ACCEPTED
    word = re.search(_STATE_IN_A_SENTENCE, statement.partition(". ")[0])
    conditional = word and re.search(
        r"(?i)\b(?:be|once|when|until|if|not|never|yet)\b", statement[: word.start()]
    )
    return exact_term(word[0]) if word and not conditional else None
