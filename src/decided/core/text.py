"""Reading text as people save it, and showing it without letting it act."""

import codecs
import re

# C0 and C1 controls except tab and newline, lone surrogates, line separators, and bidirectional overrides.
_ACTIVE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u2028-\u202e\u2066-\u2069]"
_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def decode(data: bytes) -> str:
    """UTF-8, UTF-16 or Windows-1252, with any line ends, as text with LF. Raises `ValueError` otherwise."""
    text = _decode(data)
    if "\0" in text:
        raise ValueError("it is not text")
    return with_lf(text)


def with_plain_spaces(text: str) -> str:
    """Text pasted from a page has no-break spaces, which look like spaces and match no pattern."""
    return text.replace("\u00a0", " ").replace("\u202f", " ")


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def printable(text: str) -> str:
    """The text with anything that a terminal would obey spelled out, as `\\x1b`."""
    if text.replace("\n", "").isprintable():
        return text
    return re.sub(_ACTIVE, lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str, width: int | None = None) -> str:
    line = printable(" ".join(text.split()))
    return line if width is None or len(line) <= width else line[: width - 1].rstrip() + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def slugify(text: str) -> str:
    """Lower-case words joined by hyphens."""
    return "-".join(re.findall(r"[^\W_]+", text.lower()))


def _decode(data: bytes) -> str:
    for bom, encoding in _BOMS:
        if data.startswith(bom):
            return data.decode(encoding)
    head = data[:4096]
    if b"\0" in head:
        # UTF-16 with no BOM: the zero half of each ASCII character gives the byte order away.
        even, odd = head[::2].count(0), head[1::2].count(0)
        if max(even, odd) > 4 * min(even, odd) + 1:
            return data.decode("utf-16-le" if odd > even else "utf-16-be")
    data = data.removeprefix(codecs.BOM_UTF8)
    try:
        return data.decode()
    except UnicodeDecodeError:
        # Stray bytes are read one by one, so that UTF-8 with a pasted Windows quote keeps its accents.
        strays = {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(0x80, 0x100)}
        return data.decode(errors="surrogateescape").translate(strays)
