"""How much a value looks like a secret by itself, whatever the words around it say."""

import re
from enum import IntEnum
from itertools import pairwise

_STAND_IN = "|".join(
    (
        r"\$\{|\$\(\w|\{\{|\{%|[#%]\{|^\{[\w.\[\]]*+(?:\}|$)|^%\(\w+\)s",  # Templates.
        r"^\\?\$(?:[A-Z_][A-Z\d_]*+|[a-z_]++|env:\w++|\d)(?![\w!@#%^&*$+-])|^%[A-Z_]+%$",  # Variables.
        r"\.\.\.|…|^[*xX._-]+$|^(?i:your)[_-][A-Za-z_-]+$|\[(?:secret|email)\b",  # Blanks.
        r"^<[A-Za-z][A-Za-z_ -]*+(?:>|$)|^\[[A-Za-z ]++(?:\]|$)|^\([^ ]*+ .*\)$",  # Descriptions in brackets.
        r"^[a-z]+://|^(?:~|\.{1,2})?/[a-z._-]+(?:/|$)",  # Addresses and paths.
        r"^#[\dA-Fa-f]{6}$|^sha\d{3}[-:]|\[\w-\w",  # Colours, digests and regular expressions.
        r"^(?:DM-)?01[\dA-Z]{24}$",  # The ledger's own ids.
    )
)
_CODE = (
    r"(?:[A-Za-z_]\w*+(?:\??\.|::|->))*+[A-Za-z_]++[(\[<](?:\d*+|[A-Za-z_&][\w.,:()\[\]<>]*+|\).*)$"
    r"|\w++\($|(?i:(?=.*(?:env|conf|self|this|setting|arg|opt|token|key|secret|pass)))"
    r"[A-Za-z_]++(?:\??\.[A-Za-z_]++\d{0,3})++!?$"
)
_SETTING = (
    r"(?i)true|false|none|null|nil|undefined|yes|off|required|optional|enabled|disabled|string|bearer|basic"
    r"|include|omit|same-origin|redacted|token|secret|password"
)
_NAMES_SOMETHING = "|".join(
    (
        r"[\w./@+-]+\.(?:[a-z]{2,5}|mp\d)(?:[:#\]].*)?",  # Files, hosts and e-mail addresses.
        r"(?:[a-z\d_.-]+/){2,}[\w.-]*|(?:[\w.-]*/)+?[a-z_-]{3,}/[a-z_-]{3,}[\w./-]*",  # Paths.
        r"[\w./-]+/[a-z]+/",  # Folders.
        r"[\w@./-]+@v?\d+\.\d[\w.-]*|(?:[a-z\d]+-)+01[\dA-Z]{6}",  # Packages and missions.
    )
)
# Algorithms, types, versions, labels such as `ADR-7`, and amounts such as `32-byte` or `3600s`.
_TECHNICAL = (
    r"(?<![A-Za-z\d])(?:(?i:(?:sha3?|aes|a|[hrep]s|rsa|ed|x|p|curve|secp|md|blake|x?chacha|poly|argon|pbkdf"
    r"|pkcs|base|utf|u?int|[uif]|float|bytes|oauth|v|tls|rfc|iso|uuidv?|fido|web|auth|k|s|ec|ipv|http|arm"
    r"|amd)-?\d{1,5}(?:[bdis]|id|[kr]1|gcm|array|auth)?"
    r"|(?:python|node|java|win|windows|macos|sqlite|phase)\d\d?|\d{1,5}(?:[a-z]|ms|min|bits?|bytes?|fa|password)"
    r"|[a-z]\d\d?[a-z])|(?:[A-Z]{1,4}-|[A-Z]{1,2})\d{1,4}|\d{1,5})(?:(?![A-Za-z\d])|(?=[A-Z][a-z]{3}))"
)
_HEX_OR_GROUPS = r"[\da-fA-F]{16,}|[\da-f]{8}(?:-[\da-f]{4}){4}[\da-f]{8}|(?:[A-Z\d]{4,6}-){3,}[A-Z\d]{4,6}"
_WORDS = r"[A-Z]?[a-z]{3,}|[A-Z]{3,}(?![a-z])|(?<=[a-z])[A-Z][a-z]{2}"
# What people say of a password, or answer when they do not give it. Any other word may be the password.
_EVERYDAY = """
a about above after again all already also always an and any anything are as ask at auto be because been
before below blank both broken but by can cancel change check choose code common continue correct create
current custom default defer do done down each else empty enough env environment every existing field file
fine first flow for form fresh from generate generated given go gone good great hard has hash have here
hidden how i if in input inside instead into invalid is it its just keep kept known later leave length local
login long longer lost manager manual maybe me mine must my myself n/a need needs neither never new next no
nope not nothing now of ok okay old on once one only open or other our ours out per plain plaintext please
policy private proceed prompt public random read ready reset reuse right rotate rule rules safe same secure
see sent separate set settings short should shown skip so some something sorry still stop store strong
support sure text than thanks that the their them then there these they this those to too twice unique
unknown unset unsure up use user users valid value via wait was we weak what when where which who why will
with without work works write written wrong yeah yep yet you your yours
bcrypt bitwarden doppler dotenv keychain keyring oauth oidc passkey passkeys saml scrypt sops vault
""".split()  # noqa: SIM905  A list would take a line for each word.
_EVERYDAY_ENDING = (
    r".{2,}(?:ed|ing|ly|[ts]ions?|[ai]ble|ive|[ao]ry|ment|less|ous|ful|ity|[ia]nt|al|[oó]ri[oa]|oire)"
)


class Look(IntEnum):
    """From least to most like a secret."""

    NO_VALUE = 0
    """A template, a variable, or a setting such as `true`."""
    WORD = 1
    """Words, names and technical terms: `sunflower`, `user_id`, `argon2id`."""
    NUMBERED = 2
    """Has digits, as ids and dates do too: `482913`, `abc-123`."""
    PASSWORD = 3
    """What a person makes up: `hunter22`, `P@ssword`."""
    RANDOM = 4
    """What a machine makes up: long, and not mostly words."""


def look_of(value: str) -> Look:
    if len(value) < 4 or is_stand_in(value) or re.fullmatch(_SETTING, value):
        return Look.NO_VALUE
    if re.fullmatch(_NAMES_SOMETHING, value) or not re.search(r"[\dA-Z!#$%^&*@+]|[a-z]{20}", value):
        return Look.WORD
    if is_random(value, 14):
        return Look.RANDOM
    rest = re.sub(_TECHNICAL, "", value)
    is_short_hash = re.fullmatch(r"[\da-f]{7,12}", value) and not re.fullmatch(r"[a-f]+\d+", value)
    has_sign_inside = re.search(r"\w[!#$%^&*@~]++\w|[A-Za-z][#$%^&@]", value)
    is_mixed = has_sign_inside or (re.search(r"[^\W\d_]\d|\d[^\W\d_]", rest) and not is_short_hash)
    if len(value) >= 6 and (is_mixed or is_random(rest, 10)):
        return Look.PASSWORD
    return (
        Look.NUMBERED
        if is_mixed or re.search(r"\d", rest) or re.fullmatch(r"\d+|\w+[-_.]\d+\W?", value)
        else Look.WORD
    )


def is_stand_in(value: str) -> bool:
    """Whether it only says where a value will come from, as `{{ .Env.TOKEN }}` and `<your key>` do."""
    return bool(re.search(_STAND_IN, value))


def is_code(value: str) -> bool:
    """Whether an unquoted value is a call, an attribute or a type."""
    return bool(re.match(_CODE, value))


def is_talk(words: str) -> bool:
    """Whether these are words of a sentence, such as "hashed" or "ask me", and so not a password."""
    each = re.split(r"[ -]", words.lower())
    is_ending_enough = len(each) < 3  # A passphrase of several words may well have one that ends in -ing.
    return any(
        is_everyday(word) or (is_ending_enough and re.fullmatch(_EVERYDAY_ENDING, word)) for word in each
    )


def is_everyday(word: str) -> bool:
    return word.lower() in _EVERYDAY or bool(re.fullmatch(f"{_SETTING}|secrets|passwords", word))


def is_random(value: str, shortest: int) -> bool:
    """Whether it is this long, keeps changing kind of character, and is not mostly words."""
    kinds = [(each.isdigit(), each.isupper()) for each in value if each.isalnum()]
    if len(kinds) < shortest:
        return False
    if re.fullmatch(_HEX_OR_GROUPS, value):
        return True
    changes = sum(one != other for one, other in pairwise(kinds))
    in_words = sum(len(word) for word in re.findall(_WORDS, value) if _can_be_said(word))
    return changes >= len(kinds) / 5 and in_words < (0.55 if len(kinds) < 24 else 0.65) * len(kinds)


def _can_be_said(word: str) -> bool:
    return bool(re.search("(?i)[aeiouy]", word)) and not re.search(
        r"(?i)[^aeiouy]{5}|q[^ul]|[jxz][^aeiouyptc]", word
    )
