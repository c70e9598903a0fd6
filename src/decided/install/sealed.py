"""A whole file of ours. It ends with a digest of the rest, which tells an older file from an edited one."""

import re

from decided.core.text import with_lf
from decided.install import blocks
from decided.install.plan import Plan

_STYLES = {"md": blocks.HTML, "js": blocks.Style("// ", ""), "yml": blocks.HASH}
_NOTICE = "Written by `decided init`, which leaves this file alone once it is edited."


def put(plan: Plan, name: str, text: str, what: str) -> None:
    data, (before, after) = plan.read(name), _STYLES[name.rpartition(".")[2]]
    whole = f"{text}\n{before}decided:{blocks.digest(text)} {_NOTICE}{after}\n"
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


def is_as_written(data: bytes | None) -> bool:
    """Whether this or an older release wrote the file as it is. Git may have changed its line ends."""
    text, _, seal = _text(data).removesuffix("\n").rpartition("\n")
    return re.match(rf"\S+ decided:{blocks.digest(text)} ", seal) is not None


def _text(data: bytes | None) -> str:
    return with_lf((data or b"").decode(errors="replace"))
