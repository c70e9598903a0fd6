"""What each kind of finding means and how to mend it, for reports that describe their rules."""

from typing import NamedTuple

from decided.core.findings import Kind


class Rule(NamedTuple):
    meaning: str
    remedy: str


RULES = {
    Kind.DEFERRED_WITHOUT_MARKER: Rule(
        "A question was deferred, and neither the spec nor the plan has its marker.",
        "Paste the marker where the answer is missing, or use `decided resolve` or `decided withdraw`.",
    ),
    Kind.MARKER_WITHOUT_DECISION: Rule(
        "A marker's anchor names no decision of this mission.",
        "Correct the id, or give the question one with `decided open --defer`.",
    ),
    Kind.STALE_MARKER: Rule(
        "A marker's decision is open or canceled, not deferred.",
        "Defer or answer an open question. Remove the marker of a canceled one.",
    ),
    Kind.UNANCHORED_MARKER: Rule(
        "A document asks a question that no anchor ties to the ledger.",
        "Answer it in the document, or run `decided open --defer` and paste the marker that it prints.",
    ),
    Kind.CONFLICTING_OUTCOMES: Rule(
        "A merge left a question with different answers, or brought back one that was reverted.",
        "Settle different answers with `decided supersede`. `decided repair` takes a reverted one out again.",
    ),
    Kind.LEDGER_UNREADABLE: Rule(
        "A ledger file or a document is damaged, in an unfinished merge, or missing from this checkout.",
        "Run `decided repair` for a ledger file. Otherwise do what the finding says.",
    ),
    Kind.LOST_DECISION: Rule(
        "The ledger lacks a decision, an answer or a rule that its page or one side of a merge had.",
        "Run `decided repair`. For an answer that was typed into the page, run `decided resolve`.",
    ),
    Kind.SUPERSEDED_ANCHOR: Rule(
        "A document cites a decision that was superseded, withdrawn or reopened.",
        "State what holds now, and cite the decision that replaced it.",
    ),
    Kind.DECISION_VIOLATED: Rule(
        "A line of a file matches a pattern that a current decision forbids.",
        "Change the line, excuse it with `decided: ignore`, or supersede the decision.",
    ),
    Kind.RULE_WITHOUT_EFFECT: Rule(
        "A decision forbids a pattern that can never match, or all of its files have gone.",
        "Give the right pattern or files with `decided amend`, or drop the pattern.",
    ),
    Kind.REUSED_ANCHOR: Rule(
        "Markers with different questions share one anchor.",
        "Give each question its own id with `decided open --defer`, or word them alike.",
    ),
    Kind.RESOLVED_MARKER: Rule(
        "A question has been answered, and its marker is still there.",
        "Replace the marker with the answer.",
    ),
    Kind.OPEN_DECISION: Rule(
        "A question was asked and never answered.",
        "Close it with `decided resolve`, `decided defer` or `decided withdraw`.",
    ),
    Kind.OVERDUE_DEFERRAL: Rule(
        "A deferred question is past its due date.",
        "End it with `decided resolve` or `decided withdraw`, or give `decided amend` a later --due.",
    ),
    Kind.DUPLICATE_KEY: Rule(
        "One question has two ids, which do not disagree.",
        "Run the finding's command, which leaves one current decision.",
    ),
    Kind.DANGLING_ANCHOR: Rule(
        "An anchor with no marker names no decision in the repository.",
        "Correct the id, or delete the anchor.",
    ),
    Kind.LEDGER_OUT_OF_STEP: Rule(
        "The index or a page is behind, a page is missing, or a line of the log is torn.",
        "Run `decided repair`.",
    ),
}
