"""Writing and removing our own text: a marked block in a user's file, or a whole file ending in a seal.

The opening mark holds a digest of what was written, which tells an older release's block from an edited
one. Removing a block gives back the file's bytes as they were.
"""

import codecs
import re
from collections.abc import Callable
from contextlib import suppress

from decided.agents.plan import Plan
from decided.core.text import with_lf
from decided.support.files import decode
from decided.support.seals import HASH, HTML, JOINED, Style, digest, find_block, is_as_written

_EDITED = "its decided block has been edited; delete the block to have it written afresh"
_STYLES = {"md": HTML, "js": Style("// ", ""), "yml": HASH}
_NOTICE = "Written by `decided init`, which leaves this file alone once it is edited."


def has_mark(data: bytes) -> bool:
    return b"decided:begin" in data


def put(
    plan: Plan,
    name: str,
    style: Style,
    body: str,
    what: str,
    *,
    unfilled: Callable[[str], str] = str,
    is_draft: bool = False,
) -> None:
    """Add or update our block. The user may fill in a draft's blank, which `unfilled` empties to compare."""
    data = plan.read(name)
    plan.own(name)
    text, encoding = decode_losslessly(data or b"")
    found = find_block(text, style)
    if _is_edited(text, style, found, unfilled):
        plan.leave(name, _EDITED)
        return
    if found and with_lf(found["body"]) == body:
        return
    newline = "\r\n" if "\r\n" in text else "\n"
    joined = found["joined"] if found else "" if text.endswith("\n") or not text else JOINED
    marks = f"begin {digest(unfilled(body) if is_draft else body)}{joined}", "end"
    begin, end = (f"{style.before}decided:{mark}{style.after}\n" for mark in marks)
    block = f"{begin}{body}{end}".replace("\n", newline)
    if found:
        text = text[: found.start("block")] + block + text[found.end() :]
    else:  # We also own the line end before the block. Its absence shows that we created the file.
        text += block if data is None else newline + block
    plan.write(name, text.encode(encoding, "surrogatepass"), f"{'updated' if found else 'added'} {what}")


def remove(plan: Plan, name: str, style: Style, what: str, unfilled: Callable[[str], str] = str) -> None:
    text, encoding = decode_losslessly(plan.read(name) or b"")
    found = find_block(text, style)
    if _is_edited(text, style, found, unfilled):
        plan.leave(name, _EDITED)
    elif found:
        before, after = text[: found.start()], text[found.end() :]
        if before and not before.endswith("\n") and (after or not found["joined"]):
            before += found["gap"]
        kept = (before + after).encode(encoding, "surrogatepass")
        plan.write(name, kept if kept or found["gap"] else None, f"removed {what}")


def users_text(plan: Plan, name: str, style: Style) -> str | None:
    """Return a file's text without our block, stripped, or None if the file is missing or is not text."""
    if (data := plan.peek(name)) is not None:
        with suppress(ValueError):
            text = decode(data)
            found = find_block(text, style)
            return (text[: found.start()] + "\n" + text[found.end() :] if found else text).strip()
    return None


def decode_losslessly(data: bytes) -> tuple[str, str]:
    """Return the text and its encoding. We add only ASCII, so all but UTF-16 can pass through as Latin-1."""
    for bom, encoding in ((codecs.BOM_UTF16_LE, "utf-16-le"), (codecs.BOM_UTF16_BE, "utf-16-be")):
        if data.startswith(bom) and len(data) % 2 == 0:
            return data.decode(encoding, "surrogatepass"), encoding
    return data.decode("latin-1"), "latin-1"


def put_file(plan: Plan, name: str, text: str, what: str) -> None:
    data, (before, after) = plan.read(name), _STYLES[name.rpartition(".")[2]]
    whole = f"{text}\n{before}decided:{digest(text)} {_NOTICE}{after}\n"
    plan.own(name)
    if data is not None and not is_as_written(data):
        plan.leave(name, "it has been edited; delete it to have it written afresh")
    elif _text(data) != whole:
        plan.write(name, whole.encode(), f"{'added' if data is None else 'updated'} {what}")


def remove_file(plan: Plan, name: str, what: str) -> None:
    data = plan.peek(name)
    if is_as_written(data):
        plan.write(name, None, f"removed {what}")
    elif data is not None:
        plan.leave(name, "it has been edited")


def _is_edited(text: str, style: Style, found: re.Match[str] | None, unfilled: Callable[[str], str]) -> bool:
    if found:
        return found["digest"] not in (digest(found["body"]), digest(unfilled(found["body"])))
    return f"{style.before}decided:begin" in text


def _text(data: bytes | None) -> str:
    return with_lf((data or b"").decode(errors="replace"))
