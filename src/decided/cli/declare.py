"""The printers of `record`, `amend`, `supersede`, `reopen` and `withdraw`."""

from decided.cli import options as shared
from decided.cli.calls import Call
from decided.cli.output import lead_lines, matching
from decided.core.text import one_line
from decided.ledger.replies import DeclaredDecision, Withdrawn


def record(call: Call) -> None:
    """Unless something names a mission, it goes into the mission `general`.

    \b
    decided record 'Store times in UTC' --rationale 'Shops span zones' --rejected 'Local time'
    decided record 'No naive times' --rationale 'Shops span zones' --forbid 'datetime[.]now[(][)]'
    """
    call.reply(lambda recorded: _recorded(call, recorded))


def amend(call: Call) -> None:
    """Its question and its answer never change.

    \b
    decided amend ID --file src/db/ --tag storage
    decided amend ID --file migrations/ --file '!**/__init__.py' --require '^def down'
    """
    call.reply(
        lambda it: f"{call.done('amended', it.idempotent)} {it.decision_id}{matching(it.already_matching)}"
    )


def supersede(call: Call) -> None:
    """The old one stays in the history. The new one keeps its files and its rules. After a merge, this
    also settles rival answers. It lists the lines of specs, plans and code that cite the old decision.

    \b
    decided supersede ID --final-answer SQLite --rationale 'One node is enough'
    decided supersede ID --with OTHER --rationale 'Decided again in the billing mission'
    """
    links = call.given["with_id"] is not None
    if call.given["final_answer"] is None and not links:
        raise shared.missing("--final-answer", "--with")

    def as_text(new: DeclaredDecision) -> str:
        done = call.done("linked" if links else "recorded", new.idempotent)
        old = call.given["decision_id"] if links else new.supersedes
        said = f"{done} {new.decision_id} in {new.mission_slug}, superseding {old}"
        return said + matching(new.already_matching) + _consequences(new)

    call.reply(as_text)


def reopen(call: Call) -> None:
    """\b
    decided reopen ID --rationale 'The load has doubled' --owner dana
    """

    def as_text(new: DeclaredDecision) -> str:
        done = call.done("reopened", new.idempotent)
        return f"{done} {new.supersedes} as {new.decision_id}{_consequences(new)}"

    def answer_it(new: DeclaredDecision) -> str | None:
        waits = not (call.given["dry_run"] or new.status.final)
        command = f"decided resolve {new.decision_id} --final-answer TEXT"
        command = f"ask a person, then {command} --by human" if call.by_agent else command
        return command if waits else None

    call.reply(as_text, answer_it)


def withdraw(call: Call) -> None:
    """An open or deferred question becomes canceled. A resolved decision stops being current.

    \b
    decided withdraw ID --rationale 'The feature was dropped'
    decided withdraw --mission checkout --waiting --rationale 'It shipped without these'
    """
    call.reply(lambda withdrawn: _withdrawn(call, withdrawn))


def _recorded(call: Call, decision: DeclaredDecision) -> str:
    said = f"{call.done('recorded', decision.idempotent)} {decision.decision_id} in {decision.mission_slug}"
    said = said if decision.status.final else f"{said}, still {decision.status}"
    said += matching(decision.already_matching)
    advice = "These current decisions look like it. If it replaces one: decided supersede ID --with"
    return (
        f"{said}\n{lead_lines(f'{advice} {decision.decision_id}{call.by_agent}', decision.similar)}"
        if decision.similar
        else said
    )


def _withdrawn(call: Call, withdrawn: Withdrawn) -> str:
    lines = [
        f"{call.done('withdrawn', d.idempotent)} {d.decision_id}: {one_line(d.title, 80)}" + _consequences(d)
        for d in withdrawn.decisions
    ]
    return "\n".join(lines) or "No question waits in this mission."


def _consequences(decision: DeclaredDecision) -> str:
    lines = [f"Rule kept: {one_line(each)} (end it with `amend --drop-rule`)" for each in decision.kept_rules]
    lines += [f"Rule ended: {one_line(each)}" for each in decision.ended_rules]
    if decision.outdated_lines:
        lines.append("These lines cite what has ended, and now need changing:")
        lines += [
            f"  {each.path}:{each.line}: {one_line(each.source_line)}" for each in decision.outdated_lines
        ]
    return "".join(f"\n{line}" for line in lines)
