"""Small rewrites of text: line ends, one-line summaries, and making control characters harmless."""

import re

from decided.core import secrets

# C0 and C1 controls except tab and newline, lone surrogates, line separators, and bidirectional overrides.
_CONTROL_CHARS = "[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u2028-\u202e\u2066-\u2069]"


def with_plain_spaces(text: str) -> str:
    """Replace no-break spaces, which come with text pasted from the web and match no pattern."""
    return text.replace("\u00a0", " ").replace("\u202f", " ")


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def printable(text: str) -> str:
    """Escape the control characters that a terminal would act on, as in `\\x1b`."""
    if text.replace("\n", "").isprintable():
        return text
    return re.sub(_CONTROL_CHARS, lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str, width: int | None = None) -> str:
    """Collapse to one line of at most `width`. Secrets are masked before a cut, which would hide them."""
    line = printable(" ".join(text.split()))
    if width is not None and len(line) > width:
        line = secrets.mask(line)
    return line if width is None or len(line) <= width else line[: width - 1].rstrip() + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def slugify(text: str) -> str:
    """Lower-case words joined by hyphens."""
    return "-".join(re.findall(r"[^\W_]+", text.lower()))


def snake_case(name: str) -> str:
    """Normalise a key: `Review-Policy` and `review policy` both become `review_policy`."""
    return "_".join(name.lower().replace("-", " ").split())
