"""A whole file of ours. It ends with a digest of the rest, which tells an older file from an edited one."""

from decided.agents.plan import Plan
from decided.core.text import with_lf
from decided.support.seals import HASH, HTML, Style, digest, is_as_written

_STYLES = {"md": HTML, "js": Style("// ", ""), "yml": HASH}
_NOTICE = "Written by `decided init`, which leaves this file alone once it is edited."


def put(plan: Plan, name: str, text: str, what: str) -> None:
    data, (before, after) = plan.read(name), _STYLES[name.rpartition(".")[2]]
    whole = f"{text}\n{before}decided:{digest(text)} {_NOTICE}{after}\n"
    plan.own(name)
    if data is not None and not is_as_written(data):
        plan.leave(name, "it has been edited; delete it to have it written afresh")
    elif _text(data) != whole:
        plan.write(name, whole.encode(), f"{'added' if data is None else 'updated'} {what}")


def remove(plan: Plan, name: str, what: str) -> None:
    data = plan.peek(name)
    if is_as_written(data):
        plan.write(name, None, f"removed {what}")
    elif data is not None:
        plan.leave(name, "it has been edited")


def _text(data: bytes | None) -> str:
    return with_lf((data or b"").decode(errors="replace"))
