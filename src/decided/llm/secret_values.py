"""Telling a secret from the other things that follow a word such as "token": templates, code and talk."""

import re
from itertools import pairwise

_STAND_IN = (
    r"\$\{|\$\(\w|\{\{|\{%|[#%]\{|^\{[\w.\[\]]*+(?:\}|$)|^%\(\w+\)s",  # Templates.
    r"^\\?\$(?:[A-Z_][A-Z\d_]*|[a-z_]+|env:\w+)(?![\w!@#%^&*$])|^%\w+%$",  # Variables.
    r"\.\.\.|…|^[*xX._-]+$|^(?i:your)[_-][A-Za-z_-]+$",  # Blanks to fill in.
    r"^<[A-Za-z][A-Za-z_ -]*+(?:>|$)|^\[[A-Za-z ]++(?:\]|$)|^\(.* .*\)$",  # Descriptions in brackets.
    r"^[a-z]+://|^(?:~|\.{1,2})?/[a-z._-]+(?:/|$)|^#[\dA-Fa-f]{6}$",  # Addresses, paths and colours.
)
_CODE = (
    r"(?:[A-Za-z_]\w*(?:\??\.|::|->))*[A-Za-z_]+[(\[<](?:\d*+|[A-Za-z_&][\w.,:()\[\]<>]*+|\).*)$"
    r"|(?i:(?=.*(?:env|conf|self|this|setting|arg|opt|token|key|secret|pass)))"
    r"[A-Za-z_]+(?:\??\.[A-Za-z_]+\d{0,3})+!?$"
)
_SETTING = (
    r"(?i)true|false|none|null|nil|undefined|yes|off|required|optional|enabled|disabled|string|bearer|basic"
    r"|include|omit|same-origin|redacted|token|secret|password"
)
# Algorithms, types and versions, and amounts such as `32-byte` or `3600s`.
_TECHNICAL = (
    r"(?i)(?<![a-z\d])(?:(?:sha3?|aes|a|[hrep]s|rsa|ed|x|p|curve|secp|md|blake|x?chacha|poly|argon|pbkdf|pkcs"
    r"|base|utf|u?int|[uif]|float|bytes|oauth|v|tls|rfc|iso|uuidv?|fido|web|auth|k|s|ec)-?\d{1,5}"
    r"(?:[bdis]|id|[kr]1|gcm|array|auth)?|\d{1,5}(?:[smhdk]|ms|min|bits?|bytes?|fa)?)(?![a-z\d])"
)
_WORDS = r"(?:[A-Z]?[a-z]{3,}|[A-Z]{3,}(?![a-z]))"


def is_literal(value: str) -> bool:
    """Whether this is a value in itself, and not a setting or something that stands for a value."""
    return len(value) >= 4 and not is_stand_in(value) and not re.fullmatch(_SETTING, value)


def is_stand_in(value: str) -> bool:
    """Whether it only says where a value will come from, as `{{ .Env.TOKEN }}` and `<your key>` do."""
    return any(re.search(pattern, value) for pattern in _STAND_IN)


def is_code(value: str) -> bool:
    """Whether an unquoted value is a call, an attribute or a type."""
    return bool(re.match(_CODE, value))


def is_no_word(value: str) -> bool:
    """Whether it has digits or signs that no word, technical term or amount explains, as `hunter22` has."""
    rest = re.sub(_TECHNICAL, "", value)
    return len(value) >= 6 and bool(re.search(r"\d|[A-Za-z][!#$%^&@~]++[A-Za-z]", rest) or is_random(value))


def is_random(value: str) -> bool:
    """Whether a machine made it up: it is long, keeps changing kind of character, and is not mostly words."""
    kinds = [(each.isdigit(), each.isupper()) for each in value if each.isalnum()]
    changes = sum(one != other for one, other in pairwise(kinds))
    in_words = sum(map(len, re.findall(_WORDS, value)))
    return len(kinds) >= 14 and changes >= len(kinds) / 4 and in_words < 0.65 * len(kinds)
