"""Telling the files of an exported site from a user's own."""

from hashlib import sha256

_PAGE_SIGN = b'<meta name="generator" content="decided">'
_ASSET_SIGN = "Written by decided export, which replaces it."
_UNSIGNED_ASSETS = {
    "d5cfb1d080c265374174e5d5bb6383d1bc192f51c503204bd4d026418cfd878b",  # icon.svg
    "21b0b42156a1b024cee52cfc0bce05f89969a51bc113bc4d829a3a7aca3fe1cf",  # page.js
    "fd265d79beb123bfc290d142c474489026f1aad4052b12639faaa2a5300e3047",  # style.css
}
"""The SHA-256 of each asset that releases before the sign exported."""


def signed(asset_name: str, data: bytes) -> bytes:
    """An asset with a first line that says whose it is."""
    comment = "<!-- {} -->\n" if asset_name.endswith(".svg") else "/* {} */\n"
    return comment.format(_ASSET_SIGN).encode() + data


def is_page(head: bytes) -> bool:
    return _PAGE_SIGN in head[:500]


def is_of_a_site(file_name: str, head: bytes) -> bool:
    """`head` is the start of the file, with LF line ends."""
    return (
        is_page(head)
        or head.startswith(signed(file_name, b""))
        or sha256(head).hexdigest() in _UNSIGNED_ASSETS
    )
