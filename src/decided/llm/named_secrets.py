"""Finding the secrets that only a name gives away, as in `password=hunter22` or "the token is 9fQ2…"."""

import re
from collections.abc import Iterator

from decided.llm.secret_values import is_code, is_literal, is_no_word, is_random

_CREDENTIAL = (
    r"pass(?:word|wd|phrase)|(?<![a-z])(?:pass|pwd?)|(?:api|access|private|account|secret)[_ -]?key"
    r"|secret|token|credentials?"
)
_NAME = (
    rf"(?i)(?:(?P<credential>{_CREDENTIAL})|key|auth(?!or(?!iz))|identified(?= by ))"
    r"(?P<suffix>[\w-]{0,30}+)(?:\\?[\"'`]|\*\*)?"
    r"(?P<link>[ \t]{0,20}+(?::=|=>|=(?!=)|:(?!:))(?:\*\*(?= ))?[ \t]{0,20}+| is:? |(?<=identified) by | )"
)
_VALUE = r"\\?(?P<quote>[\"'`])(?!\s)(?P<quoted>[^\n]+?)(?=\\?(?P=quote))|[\"'`]?(?P<bare>[^\s\"'`]++)"
_NEXT_SETTING = r"(?:[;&]\w++=|\\n).*"
_ABOUT_A_SECRET = r"(?i)[_-]?(?:id|name|file|path|url|uri|type|word|board)s?(?![a-z])"
_WHICH_ONE = r"(?i)[_-]?(?:\d++|prod(?:uction)?|staging|dev|test|old|new|value|confirm(?:ation)?)"
_NO_SECRET_KEY = r"(?i)(?:pub|public|primary|foreign|cache|idempotency)[_ -]?$"
_LOOKED_AT = 300


def spans(text: str) -> Iterator[tuple[int, int]]:
    """The start and the end of each such secret, in order."""
    done, value_pattern = 0, re.compile(_VALUE)
    for name in re.finditer(_NAME, text):
        given = value_pattern.match(text, name.end(), name.end() + _LOOKED_AT)
        if given is None or name.start() < done:
            continue
        value = given["quoted"] or re.sub(_NEXT_SETTING, "", given["bare"]).rstrip(".,;:)}\\")
        if _is_secret(name, value, given["quote"] or ""):
            start = given.start("quoted" if given["quote"] else "bare")
            if given.end() == name.end() + _LOOKED_AT:
                given = value_pattern.match(text, name.end()) or given
                value = text[start : given.end()]
            yield start, (done := start + len(value))


def _is_secret(name: re.Match[str], value: str, quote: str) -> bool:
    """The less the words around it say, the more the value itself must look like a secret."""
    link, suffix, before = name["link"], name["suffix"], name.string[max(0, name.start() - 30) : name.start()]
    if not is_literal(value) or (is_code(value) and not quote) or re.match(_ABOUT_A_SECRET, suffix):
        return False
    suffix = "" if re.fullmatch(_WHICH_ONE, suffix) else suffix
    if value.isdigit() and len(value) < 10 and (suffix or name[0].lower().startswith("token")):
        return False
    if name["credential"] and not suffix and _is_assigned(name, value, quote):
        return True
    if " " in value or re.search(_NO_SECRET_KEY, before):
        return False
    if link == " " and not quote and not re.search(r"(?<!\S)--?[\w-]*$", before):
        return bool(name["credential"]) and not suffix and is_random(value)
    if link.lower() == " by " or (name["credential"] and re.fullmatch(r"s?|_[A-Z]+", suffix)):
        return is_no_word(value)
    return is_random(value)


def _is_assigned(name: re.Match[str], value: str, quote: str) -> bool:
    """Whether this is a setting, as in a shell, in JSON or in YAML, where even a plain word is a secret."""
    if quote in ("'", '"'):
        return name["link"].strip() not in ("", "is")
    end = name.end() + len(value)
    ends_line = name.string[end : end + 1] in ("", "\r", "\n")
    is_variable = name["credential"].isupper() and name.string[name.start() - 1 : name.start()] == "_"
    return name["link"] == "=" or (is_variable and ends_line and name["link"] == ": ")
