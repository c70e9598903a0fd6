"""Checks on what callers give. Each returns the value to store, or raises `DECISION_INVALID_INPUT`."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from enum import StrEnum
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import msgspec

from decided.core import limits, secrets
from decided.core.caller import argument
from decided.core.errors import DecisionError, ErrorCode, invalid
from decided.core.model import RESERVED_SLOTS, Flow
from decided.core.text import one_line, slugify

_Choice = TypeVar("_Choice", bound=StrEnum)
_Item = TypeVar("_Item")
_Arguments = ParamSpec("_Arguments")


def refusing_secrets(verb: Callable[_Arguments, _Item]) -> Callable[_Arguments, _Item]:
    """Make a verb that writes check all of its arguments for secrets, before it does anything else.

    `root` and the `drop_` arguments are skipped: they are not stored, and may name a secret to remove.
    """
    positional = verb.__code__.co_varnames[: verb.__code__.co_argcount]

    def checked(field: str, value: Any) -> Any:
        if value is None or field == "root" or field.startswith("drop_"):
            return value
        value = tuple(value) if isinstance(value, Iterator) else value  # Checking would use it up.
        refuse_secret(field, value)
        return value

    @wraps(verb)
    def checking(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Item:
        given: Any = (*map(checked, positional, args), *args[len(positional) :])
        named: Any = {field: checked(field, value) for field, value in kwargs.items()}
        return verb(*given, **named)

    return checking


def refuse_secret(field: str, value: object) -> None:
    """Raise if this text holds a secret. Paths, collections and structs are checked recursively."""
    if isinstance(value, str):
        if secret := next(secrets.find(value), None):
            message = (
                f"{field} holds {secret.kind}, and a secret must not enter git. Write where it is kept "
                "instead, such as the name of an environment variable or of an entry in a vault."
            )
            raise invalid(field, message, kind=secret.kind)
    elif hasattr(value, "__fspath__"):
        refuse_secret(field, value.__fspath__())
    elif isinstance(value, msgspec.Struct):
        refuse_secret(field, msgspec.structs.astuple(value))
    elif isinstance(value, Iterable):
        for each in value.values() if isinstance(value, Mapping) else value:
            refuse_secret(field, each)


def text(field: str, value: object) -> str:
    """Free text, stored exactly as given."""
    if not isinstance(value, str):
        raise invalid(field, f"{field} must be text, not {type(value).__name__}.")
    try:
        size = len(value) if len(value) > limits.TEXT_BYTES else len(value.encode())
    except UnicodeEncodeError:
        raise invalid(field, f"{field} is not valid UTF-8. Convert it to UTF-8 and try again.") from None
    if size > limits.TEXT_BYTES:
        raise too_long(field)
    if not value.strip():
        raise invalid(field, f"{field} is blank. Give it some text.")
    return value


def too_long(field: str) -> DecisionError:
    way_out = f"Shorten it, or put the text in a file and name that with {argument('files', '--file')}."
    return invalid(field, f"{field} is over the limit of {limits.TEXT_BYTES // 1024} KiB. {way_out}")


def optional_text(field: str, value: str | None) -> str | None:
    """Like `text`, but blank means None: templates pass an empty string for a value that they lack."""
    return None if value is None or (isinstance(value, str) and not value.strip()) else text(field, value)


def key(field: str, value: object) -> str:
    """A short value on one line: a key, a tag, a path or a person's name."""
    if isinstance(value, str) and len(value) > limits.KEY_CHARS:
        raise invalid(field, f"{field} is over the limit of {limits.KEY_CHARS} characters. Shorten it.")
    checked = text(field, value)
    if not checked.isprintable() and re.search("[\x00-\x1f\x7f-\x9f]", checked):
        raise invalid(field, f"{field} must be one line with no control characters.")
    return checked


def optional_key(field: str, value: str | None) -> str | None:
    return None if optional_text(field, value) is None else key(field, value)


def items(field: str, values: Iterable[_Item] | None, most: int = limits.LIST_ITEMS) -> tuple[_Item, ...]:
    if values is None:
        return ()
    if isinstance(values, str | bytes | dict) or not isinstance(values, Iterable):
        raise invalid(field, f"{field} must be a list of strings, such as ['a', 'b'].")
    listed = tuple(values)
    if len(listed) > most:
        raise invalid(field, f"{field} has {len(listed)} items, and the limit is {most}.")
    return listed


def one_or_many(field: str, values: str | Iterable[str] | None) -> tuple[str, ...]:
    return tuple(
        key(field, value) for value in ([values] if isinstance(values, str) else items(field, values))
    )


def options(values: Iterable[str] | None) -> tuple[str, ...]:
    return tuple(text("options", value) for value in items("options", values))


def options_from_json(document: str) -> list[str]:
    try:
        return msgspec.json.decode(document.encode(), type=list[str])
    except UnicodeEncodeError:
        raise invalid("options", "options is not valid UTF-8. Convert it to UTF-8 and try again.") from None
    except msgspec.DecodeError:
        raise invalid(
            "options", 'options must be a JSON array of strings, such as ["Stripe", "Adyen"].'
        ) from None


def limit(value: int | None) -> int | None:
    if value is not None and not (isinstance(value, int) and value >= 0):
        raise invalid("limit", "limit must be a whole number, 0 or more.")
    return value


def lead_count(value: int) -> int:
    if not (isinstance(value, int) and 0 <= value <= limits.LIST_ITEMS):
        raise invalid("leads", f"leads must be a whole number from 0 to {limits.LIST_ITEMS}.")
    return value


def one_of(field: str, value: object, allowed: Collection[str], advice: str = "") -> str:
    """The allowed word that `value` spells, in any letter case. `advice` ends the error if there is none."""
    word = str(value).strip().lower().replace("cancelled", "canceled")
    if word not in allowed:
        message = f"{field} must be one of {', '.join(allowed)}, not '{one_line(str(value), 40)}'.{advice}"
        raise invalid(field, message, allowed=list(allowed))
    return word


def choice(field: str, value: object, kind: type[_Choice], advice: str = "") -> _Choice:
    """Like `one_of`, but return the member of an enum."""
    return kind(one_of(field, value, [member.value for member in kind], advice))


def known_name(what: str, written: str, known: Collection[str], fault: Callable[..., DecisionError]) -> str:
    """The known name that `written` spells, ignoring case and hyphens. If none, raise `fault` with a hint."""
    names = {name.lower(): name for name in known}
    wanted = written.strip().lower().replace("-", "_")
    if wanted in names:
        return names[wanted]
    from difflib import get_close_matches

    nearest = names[get_close_matches(wanted[:100], names, n=1, cutoff=0)[0]]
    raise fault(f"unknown {what} '{one_line(written, 60)}'. Did you mean '{nearest}'?", known=list(known))


def flow(value: object) -> Flow:
    return choice("flow", value, Flow, " For a choice made outside an interview, use `decided record`.")


def step_and_slot(step_id: str | None, slot_key: str | None) -> tuple[str | None, str | None]:
    if not step_id and not slot_key:
        raise DecisionError(
            ErrorCode.DECISION_MISSING_STEP_OR_SLOT,
            "Either step_id or slot_key must be provided",
            {"hint": f"Give {argument('slot_key')} with a stable name for the topic, such as plan.storage."},
        )
    for field, value in (("step_id", step_id), ("slot_key", slot_key)):
        if value is not None and key(field, value).startswith(RESERVED_SLOTS):
            prefix = value.partition(".")[0]
            raise invalid(field, f"Keys that start with '{prefix}.' are reserved. Choose another {field}.")
    return step_id, slot_key


def key_for(statement: str) -> str:
    """A readable key that depends on the whole statement. Stored keys rely on this staying as it is."""
    from hashlib import sha256

    words = slugify(statement)[:40].rstrip("-")
    return f"{words}-{sha256(statement.encode()).hexdigest()[:10]}".lstrip("-")
