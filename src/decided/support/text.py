"""Turning a file that a person saved into text."""

from decided.core.text import with_lf

# Without "ascii", a plain file goes through the statistical stage, which takes four times as long.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]


def decode(data: bytes) -> str:
    """The text of a file in UTF-8, UTF-16 or Windows-1252, with LF line ends. Raises `ValueError` if binary.

    The first call in a process takes about 80 ms, which is as long as a whole `open`.
    """
    import chardet

    encoding = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data) or 1)["encoding"]
    text = data.decode(encoding or "utf-8", "replace")
    if "\0" in text:
        raise ValueError("it is not text")
    return with_lf(text)
