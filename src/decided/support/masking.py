"""Masking secrets, e-mail addresses and home folders. No library is used: see ADR/0008-private-inbox.md."""

import os
import re
from collections.abc import Iterable, Iterator

from decided.core import secrets
from decided.support import named_secrets
from decided.support.named_secrets import Look, Span, is_random, is_stand_in, look_of

# The ledger refuses a token only in its exact form. Here it is enough that it starts like one.
_TOKEN_STARTS = (
    *(start for form in secrets.FORMS if "?P<value>" not in form.rest for start in form.starts),
    *("ABIA", "ACCA", "sbp_", "squ_", "sqp_", "CLOJARS_", "xkeysib-", "HRKU-", "NRAK-"),
)
_TOKENS = (
    rf"(?:{'|'.join(map(re.escape, _TOKEN_STARTS))})(?=[a-z_-]*+[\dA-Z])[\w-]{{16,}}+(?:\.[\w-]{{20,}}+)*+",
    r"https://(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/[\w/-]+",
    r"eyJ[\w-]{8,}+\.[\w-]{8,}+(?:\.[\w-]*+)?",  # A JSON web token.
)
_PRIVATE_KEY = r"(?s:-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----.*?(?:-----END [A-Z ]{0,50}-----|\Z))"

# Programs, and what comes just before the password on their command lines. Flags that have a credential's
# name, such as --password, are found by that name.
_PASSWORD_FLAGS = {
    r"mysql\w*|mariadb[\w-]*|7z[az]?|u?n?rar": "-p",
    r"sshpass(?= -p)|mongo\w*|cqlsh|twine|jar(?:signer)?|(?:docker|podman|az|oc|cf|registry) login": "-p ?",
    r"sqlcmd|bcp|isql|zip|unzip|mosquitto_[ps]ub|ipmitool": "-P ?",
    r"redis-cli|valkey-cli": "(?:-a|(?i:auth)) ",
    r"redis-server": "--requirepass ",
    r"ldap[a-z]+": "-w ?",
    r"ssh-keygen": "-[NP] ",
    r"openssl": r"(?:-k |-pass\w* pass:)",
    r"curl|wget|https?|xh|lftp": r"(?:-[uUa] ?|--(?:proxy-)?user[ =]|--auth[ =])[\"']?[^\s:,\"']{0,99}[:,]",
    r"smbclient|rpcclient": r"-U ?[^\s%]{1,99}%",
    r"sqlplus|expdp|impdp": r"\w{1,30}/(?=\S{1,99}@)",
    r"htpasswd(?= -\w{0,4}b)": r"(?:[^\s-]\S{0,99} ){2}",
    r"rabbitmqctl": r"(?:add_user|change_password) \S{1,99} ",
    r"net use": r"/user:\S{1,99} ",
    r"(?:gh|wrangler) secret": "(?:--body|-b) ",
    r"ConvertTo-SecureString": "(?:-String )?",
}
_ARGUMENT = (
    r"(?:\\?[\"'])?+(?P<value>(?<=')[^'\n]{1,200}(?=')|(?<=\")[^\"\n]{1,200}?(?=\\?\")"
    r"|(?!(?<= )-|\d+:\d)[^\s\"'`]++)"  # Neither the next flag nor a pair of ports.
)
_PLACES = (
    # In a URL. A password may have any character, so it reaches to the last @. An HTTP URL
    # may have a port, and an @ in its path.
    r"(?:(?<!http)(?<!https)(?P<other>))?://[^\s:/\[\"'`]{0,200}+:(?(other)|(?!\d{2,5}[/?]))"
    r"(?P<value>(?:(?!://|[\"'`],)\S){1,200})@(?=[\w\[${<])",
    r"://(?P<value>(?=[^\s@]{0,200}\d)[\w-]{16,200}+):?@",
    r"(?<=\w:)(?P<value>\S{1,200})@(?:tcp|unix)\(",
    r"(?m)^[\w.*-]{1,99}+:(?:\d{4,5}|\*):[\w*-]{1,99}+:[\w*-]{1,99}+:(?P<value>\S++)$",  # A line of .pgpass.
    r"(?i:app password):? (?P<value>[a-z]{4}(?: [a-z]{4}){3})\b",
    rf"(?m)^[ \t]{{0,9}}(?:requirepass|masterauth) {_ARGUMENT}",
    rf"\becho (?:-n )?(?:[\"']?\w{{1,30}}:)?{_ARGUMENT}[\"']? ?\| ?"
    r"(?:sudo -S|(?:sudo )?chpasswd|[^\n|]{0,99}-stdin)",
    r"(?i:\bauthorization[\"']?:\s{0,9}[\"']?(?:basic|token|ntlm) )(?P<value>[\w.~+/=-]{12,}+)",
    r"(?:\bauth ?=|\.login|BasicAuth) ?\([\"'][^\"'\n]{1,99}[\"'], ?[\"'](?P<value>[^\"'\n]{1,99})[\"']\)",
)
_LONG_STRING = r"(?<![\w+/.-])(?!sha\d{1,3}-|0x|Qm|/)(?<!SHA256:)[\w+/-]{16,}+={0,2}"
_PERSONAL = (
    (r"(?<![\w.+%-])(?!git@)[\w.+%-]{1,64}+@(?!\dx\.)(?:[\w-]{1,63}+\.){1,8}[A-Za-z]{2,}+", "[email]"),
    # In a slug, nothing shows where an unknown user's name ends. So only the last word is kept.
    (r"(?<![\w-])(?:[A-Za-z]-|-mnt-[a-z])?-(?:home|Users)-\w++(?:-++\w++(?=-++\w))*+", "~"),
    (
        r"(?i)(?<![\w.])(?:[a-z]:[\\/]{1,2}Users[\\/]{1,2}(?:(?:\w++ ){1,2}(?=\w++\\))?"
        r"|(?:/mnt/[a-z])?(?-i:/home/|/Users/))[^\s\\/\"'`:,)]++",
        "~",
    ),
    (r"(?<![\w.])/root(?=/)", "~"),
)
_HOME = r"(?:/home/|/Users/|[A-Za-z]:\\Users\\)[^\\/\n\"'`]{1,64}+"


def mask(text: str, project_folder: str | None = None, *, question: str = "") -> str:
    """Mask secrets, e-mail addresses and home folders. `question` is what the text answers."""
    return mask_personal(mask_answer(question, text), project_folder)


def mask_secrets(text: str) -> str:
    return mask_answer("", text)


def mask_answer(question: str, answer: str) -> str:
    """Mask an answer's secrets, including values that only the question reveals to be secret."""
    return _replaced(answer, _spans(question, answer))


def mask_together(exchanges: Iterable[tuple[str, str]]) -> list[str]:
    """Mask each answer, given its question. A secret found in one answer is masked in all of them."""
    found = [(answer, list(_spans(question, answer))) for question, answer in exchanges]
    values = {answer[start:end] for answer, spans in found for start, end in spans}
    # A password such as "postgres" is not masked elsewhere, where it is far more likely a plain word.
    known = {value for value in values if look_of(value[:200]) >= Look.PASSWORD}
    for answer, spans in found if known else ():
        spans += [
            (at, end) for at, end in named_secrets.words(answer, 0, len(answer)) if answer[at:end] in known
        ]
    return [_replaced(answer, spans) for answer, spans in found]


def mask_personal(text: str, project_folder: str | None = None) -> str:
    """The text with e-mail addresses and home folders masked. Paths in the project become relative."""
    if project_folder and len(project_folder) > 1:
        text = text.replace(f"{project_folder}/", "").replace(f"{project_folder}\\", "")
    homes = {os.path.expanduser("~"), *re.findall(_HOME, project_folder or "")[:1]}
    for home in sorted((each for each in homes if len(each) > 1), key=len, reverse=True):
        text = re.sub(rf"(?<![\w.]){re.escape(home)}(?![\w-])", "~", text)
        # Claude Code names a project's folder with such a slug.
        text = re.sub(rf"(?<![\w-]){re.sub(r'[^A-Za-z0-9]', '-', home)}(?=-|/|\\|$)", "~", text)
    for pattern, replacement in _PERSONAL:
        text = re.sub(pattern, replacement, text)
    return text


def _spans(question: str, text: str) -> Iterator[Span]:
    yield from _by_shape(text)
    yield from _by_place(text)
    yield from named_secrets.spans(text)
    yield from named_secrets.spans_in_answer(question, text)


def _by_shape(text: str) -> Iterator[Span]:
    """Find the secrets that can be recognised by their shape alone."""
    yield from ((found.start, found.end) for found in secrets.find(text))
    for found in re.finditer(rf"{_PRIVATE_KEY}|(?<![\w-])(?:{'|'.join(_TOKENS)})", text):
        yield found.span()
    # Hashes and most ids have letters of one case only, or a prefix and a shorter random part, and are left.
    for found in re.finditer(_LONG_STRING, text):
        longest = max(re.split(r"[/_-]", found[0]), key=len)
        is_long = longest == found[0] or len(longest) >= 26 or (len(found[0]) >= 40 and len(longest) >= 16)
        if is_long and _has_all(longest, "[a-z]", "[A-Z]", r"\d|\w{26}") and is_random(longest, 16):
            yield found.span()
    # Passwords made to satisfy complexity rules, such as `Winter2024!`.
    for found in re.finditer(r"(?<![^\s\"'`(])[\w!#$%^&*@+-]{8,40}+(?![^\s\"'`).,])(?!\.\w)", text):
        value = found[0].strip("*") if found[0].startswith("*") else found[0]
        if _has_all(value, "[!#$%^&*@]", "[a-z]", "[A-Z]", r"\d") and look_of(value) >= Look.PASSWORD:
            yield found.span()


def _has_all(value: str, *kinds: str) -> bool:
    return all(re.search(kind, value) for kind in kinds)


def _by_place(text: str) -> Iterator[Span]:
    """Find the values in the password's position in a URL or a command line."""
    places = list(_PLACES)
    if re.search(rf"\b(?:{'|'.join(_PASSWORD_FLAGS)})\s", text):  # Most texts name none of these programs.
        places += [
            rf"\b(?:{program})(?=\s)(?:\\\n|[^\n|;`]){{0,300}}?\s{flag}{_ARGUMENT}"
            for program, flag in _PASSWORD_FLAGS.items()
        ]
    for place in places:
        yield from (
            found.span("value") for found in re.finditer(place, text) if not is_stand_in(found["value"])
        )


def _replaced(text: str, spans: Iterable[Span]) -> str:
    kept: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if start > done or not kept:
            kept.append(text[done:start])
        done = max(done, end)
    return secrets.MASK.join([*kept, text[done:]]).encode(errors="replace").decode()
