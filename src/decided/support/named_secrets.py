"""Finding a secret by the name or the question beside it, and by how its value looks.

The more clearly the nearby words announce a secret, the less the value itself must look like one.
"""

import re
from collections.abc import Iterator, Set
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise

Span = tuple[int, int]
_Kinds = Set[str | None]
_KINDS = {
    # People choose these, so even a plain word may be one.
    "password": (
        r"pass?w(?:or)?[dt]|pass[ _-]?(?:phrase|code)|(?:seed|recovery) phrase|mnemonic|community string"
        r"|(?<![a-z])(?:pwd?|psw|psk|mdp|creds)(?![a-z])|credential|shared secret|identified(?= by )"
        r"|(?:(?<=[_.-])|require|store|key|db)pass(?![a-z])|(?<![a-z])pass(?=[\"']? ?[:=]| is )"
        r"|kennwort|mot de passe|contraseña|\bsenha|wachtwoord|lösenord|adgangskode|salasana|hasło|\bheslo"
        r"|şifre|парол[ьяие]|密码|密碼|口令|パスワード|비밀번호"
    ),
    "pin": r"(?<![a-z])(?:pin(?: code)?|t?otp|(?:2fa|mfa|verification|recovery|backup|access) code)(?![a-z])",
    "token": (
        r"(?<!\[)secret(?!ar)|token(?!i[sz])|bearer|schlüssel|\bclave|\bchave|\bclé|jeton|токен|ключ|密钥|令牌"
        r"|トークン|apiキー|(?:api|app|access|private|account|admin|auth|master|licen[cs]e|activation|signing"
        r"|encryption|recovery)[_ -]?key"
    ),
    "login": r"(?<![a-z])(?:(?:log|sign)[ -]?in|user(?:name)?|account|auth|p(?=: ))(?![a-z])",
    # These words mostly mean something else.
    "key": (
        r"(?:(?<![a-z])|(?-i:(?=K)))key(?![a-z]{2})|authorization|cookie|session"
        r"|(?<![a-z])(?:salt|sig|signature|pat|pass|seed)(?![a-z])"
    ),
}
_ANY_NAME = "|".join(f"(?P<{kind}>{names})" for kind, names in _KINDS.items())
# Only the usual names are looked for in the middle of a word, for speed.
_NAME = rf"(?=\w)(?:(?<![a-z])|(?![a-z])|(?=pa|se|to|ap))(?i:(?:{_ANY_NAME})s?)"
_ABOUT_A_SECRET = r"(?i)[_-]?(?:(?<!session)id|name|file|path|url|uri|type|word|board|env|stdin)s?(?![a-z])"
_NO_SECRET_KEY = r"(?i)(?:pub|public|primary|foreign|cache|idempotency|sort|partition|slot|input)[_ -]?$"
_WHICH_ONE = r"(?i:[_-]?(?:\d++|prod(?:uction)?|staging|dev|test|old|new|value|confirm(?:ation)?))?"
# What stands between a setting's name and its value, in a shell, in JSON, YAML and XML, and in code.
_ASSIGNS = (
    rf"{_WHICH_ONE}(?:\\?[\"'`]\]?|\*\*)?(?:: ?(?:str|string)(?= =))?"
    r"(?P<link>[ \t]{0,20}+(?::=|=>|=(?!=)|[:\uff1a](?!:))(?:\*\*(?= ))?[ \t]{0,20}+|>(?=[^<\s]{1,99}</)"
    r"|(?<=[\"']), ?(?=[\"'][^\"'\n]{1,99}[\"']\))|\((?=[\"'])|\"? value=|\s{1,40}value: |(?i: by )| )"
)
_VALUE = (
    r"\\?(?P<quote>[\"'`])(?!\s)(?P<quoted>[^\n]{1,300}?)(?=\\?(?P=quote))"
    r"|[\"'`]?(?P<bare>(?:(?![;&]\w{1,30}=|\\n|</)[^\s\"'`])++)"
)
# A run of characters that may be one value. Chinese and Japanese put no spaces around it.
_WORD = r"(?:(?![;&?]\w{1,30}=|\\n|</)[^\s\"'`\u2018-\u201f\u3000-\ud7ff\uff00-\uffef])++"
_LABEL = r"(?:[\w.-]{0,40}?[A-Za-z_]{3}|[A-Z\d_]{1,40})(?:=(?!=|$)|\**[:/](?=[^/]++$))"  # `admin:` or `TTL=`.
_IS = r"(?:\b(?:is|was|are|be|to|use|try|ist|lautet|est|es|é|è|är):?|['\u2019]s|[:=\uff1a→]|->| -)"
_GOES_ON = r"(?:and|but|for|on|then|now|please)\b"
# A word, or several in lower case, with which a clause ends.
_LAST_WORDS = (
    rf"[\"'`*]{{0,2}}(?P<value>[a-z]{{2,20}}(?: (?!{_GOES_ON})[a-z]{{2,20}}){{2,23}}"
    r"|[^\W_][\w.-]{2,60}[^\W_]!?)[\"'`*]{0,2}"
    rf"(?=[.,;!)]?[ \t\r]{{0,9}}(?:\n|$)|[.,;!] | \(| {_GOES_ON})"
)
_SAID_AFTER = (
    r"(?i:(?: (?:for|of|on|to|we|I|you|that|für|de|del|do)(?: [\w'.-]{1,30}){1,6}?)?(?: will| should)?"
    rf" ?(?P<link>{_IS}))\s{{1,4}}{_LAST_WORDS}"
)
_SAID_BEFORE = (
    r"(?i)(?:\b(?:use|try) |^)[\"'`]?(?P<value>[\w-]{4,60})[\"'`]? (?:is|as) (?:the|my|our) (?:\w+ )?$"
)
_SAID_IN_REPLY = (
    rf"(?i:^|{_IS} |\b(?:yes|yeah|sure|ok|sorry|no),? |^admin |^root |[/:])(?=[\s`]{{0,9}}{_LAST_WORDS})"
)
_SAID_AS_LOGIN = rf"\b(?:admin|root|guest) ?[/:] ?{_LAST_WORDS}"
_NAMES_A_PLACE = r"[A-Z]+(?:_[A-Z\d]+)+|\.env[\w.]*|[a-z_-]+(?:/[a-z_.-]+)+|\W+"
_ASKS_ABOUT = r"(?i)\W*+(?:where|how|who|why|when|wo|où|dónde|onde|где)\b"
_ASKS_FOR = r"(?i)\b(?:what|which|enter|provide|paste|type|give|tell|send|share|need|have|know|without)\b"
# The name is what is asked for, and no mere qualifier as in "which password hashing".
_ENDS_THE_SUBJECT = (
    r"(?i)[\w`'\"*]{0,20}+(?:\s*+(?:[^\w\s-]|$)|[是は가를]| \w+s (?:the|our|my)\b"
    r"| (?:for|of|on|to|in|at|is|are|was|do|does|did|should|shall|will|would|can|and|so|that|you|I|we|have"
    r"|value|details|für|des?|del|van|\u0443|от)\b)"
)
_LOGIN_BEFORE = r"(?i)\b(?:user|username|login|connect|root|admin)\b.* $|with (?:the )?$|^$"
_BEFORE, _AFTER = 80, 200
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
    """How much a value looks like a secret, from least to most."""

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


def spans(text: str) -> Iterator[Span]:
    """Find the secrets that stand near a name such as "password" in the text. Spans may overlap."""
    assigned_until, read_until = 0, dict.fromkeys(_KINDS, 0)
    for name in _names(text):
        kind = name.lastgroup or ""
        if name.start() >= assigned_until and kind != "login" and (span := _assigned(name)):
            assigned_until = span[1]
            yield span
        if kind == "password" or name[0].lower() == "secret":
            yield from _said(name)
        start, end = _surroundings(name)
        if end > read_until[kind]:  # No stretch is read twice for one kind, so the time stays linear.
            for word_start, word_end in words(text, max(start, read_until[kind]), end):
                if _is_secret_near(kind, text, word_start, word_end):
                    yield word_start, word_end
                end = max(end, word_end)
            read_until[kind] = end


def spans_in_answer(question: str, answer: str) -> Iterator[Span]:
    """Find the secrets in an answer to a question that mentions or asks for a credential."""
    mentioned, asked = _kinds_in(question)
    if asked & {"password", "pin"}:
        least = Look.NUMBERED
    elif mentioned - {"key"}:
        least = Look.PASSWORD
    elif mentioned:
        least = Look.RANDOM
    else:
        return
    for start, end in words(answer, 0, len(answer) if asked else _AFTER):
        if _look_at(answer, start, end) >= least:
            yield start, end
    if mentioned & {"password", "login"}:
        yield from _span_unless_prose(re.search(_SAID_AS_LOGIN, answer[:_AFTER]))
    if "password" in asked:
        for said in re.finditer(_SAID_IN_REPLY, answer[: 2 * _AFTER]):
            yield from _span_unless_prose(said)
    if (whole := re.fullmatch(r"\s*+(\S{3,200})\s*", answer)) and _is_what_was_asked(whole[1], asked):
        yield whole.span(1)


def words(text: str, start: int, end: int) -> Iterator[Span]:
    """Yield the span of each candidate value that starts in this range, without surrounding punctuation."""
    word, done = re.compile(_WORD), start
    if re.fullmatch("[A-Za-z0-9]{2}", text[max(0, start - 1) : start + 1]):  # The rest of a word is no value.
        done = rest.end() if (rest := word.match(text, start, end)) else start
    while first := word.search(text, done, end):
        found = word.match(text, first.start()) or first  # It may go on beyond the stretch.
        done = found.end()
        value = found[0].removeprefix("**").lstrip("([{<:")
        at = found.end() - len(value)
        if label := re.match(_LABEL, value):
            value, at = value[label.end() :], at + label.end()
        if len(value := value.rstrip(".,;:|)]}>?\\").removesuffix("**")) >= 4:
            yield at, at + len(value)


def look_of(value: str) -> Look:
    if len(value) < 4 or is_stand_in(value) or re.fullmatch(_SETTING, value):
        return Look.NO_VALUE
    if re.fullmatch(_NAMES_SOMETHING, value) or not re.search(r"[\dA-Z!#$%^&*@+]|[a-z]{20}", value):
        return Look.WORD
    if is_random(value, 14):
        return Look.RANDOM
    rest = re.sub(_TECHNICAL, "", value)
    is_short_hash = re.fullmatch(r"[\da-f]{7,12}", value) and not re.fullmatch(r"[a-f]+\d+", value)
    has_symbol_inside = re.search(r"\w[!#$%^&*@~]++\w|[A-Za-z][#$%^&@]", value)
    is_mixed = has_symbol_inside or (re.search(r"[^\W\d_]\d|\d[^\W\d_]", rest) and not is_short_hash)
    if len(value) >= 6 and (is_mixed or is_random(rest, 10)):
        return Look.PASSWORD
    return (
        Look.NUMBERED
        if is_mixed or re.search(r"\d", rest) or re.fullmatch(r"\d+|\w+[-_.]\d+\W?", value)
        else Look.WORD
    )


def is_stand_in(value: str) -> bool:
    """Whether the value is a placeholder, such as `{{ .Env.TOKEN }}` or `<your key>`."""
    return bool(re.search(_STAND_IN, value))


def is_random(value: str, shortest: int) -> bool:
    """Whether the value is long enough, often switches between digits and cases, and is not mostly words."""
    kinds = [(each.isdigit(), each.isupper()) for each in value if each.isalnum()]
    if len(kinds) < shortest:
        return False
    if re.fullmatch(_HEX_OR_GROUPS, value):
        return True
    changes = sum(one != other for one, other in pairwise(kinds))
    in_words = sum(len(word) for word in re.findall(_WORDS, value) if _is_pronounceable(word))
    return changes >= len(kinds) / 5 and in_words < (0.55 if len(kinds) < 24 else 0.65) * len(kinds)


@lru_cache(maxsize=1)  # An answer, its options and its note have the same question.
def _kinds_in(question: str) -> tuple[_Kinds, _Kinds]:
    """The kinds of credential that a question mentions, and those that it asks for."""
    names = [name for sentence in re.split(r"(?<=[.?!])\s+|\n", question) for name in _names(sentence)]
    return {name.lastgroup for name in names}, {name.lastgroup for name in names if _is_asked_for(name)}


def _is_what_was_asked(reply: str, asked: _Kinds) -> bool:
    """Whether a reply of one word is the credential. It is, unless it is known to be something else."""
    value = reply.strip("\"'`").rstrip(".")
    if is_stand_in(value) or _is_everyday(value.rstrip("!")) or re.fullmatch(_NAMES_A_PLACE, value):
        return False
    return "password" in asked or ("token" in asked and bool(re.search(r"\d{3}|[a-z]{14}", value)))


def _names(text: str) -> Iterator[re.Match[str]]:
    about = re.compile(_ABOUT_A_SECRET)
    for name in re.finditer(_NAME, text):
        if not about.match(text, name.end()) and not (
            name["key"] and re.search(_NO_SECRET_KEY, _before(name))
        ):
            yield name


def _before(name: re.Match[str]) -> str:
    """Return the text just before the name, on the same line."""
    return name.string[max(0, name.start() - _BEFORE) : name.start()].rpartition("\n")[2]


def _assigned(name: re.Match[str]) -> Span | None:
    """Find the value that is assigned to a setting or flag of this name, if it is a secret."""
    text, pattern = name.string, re.compile(_VALUE)
    link = re.compile(_ASSIGNS).match(text, name.end())
    if not link or not (given := pattern.match(text, link.end(), link.end() + 2 * _AFTER)):
        return None
    value, start = given["quoted"] or given["bare"].rstrip(".,;:)}\\"), given.start(given.lastgroup or 0)
    if not _is_secret_setting(name, link["link"], value, given["quote"] or ""):
        return None
    if given.end() == link.end() + 2 * _AFTER:  # It goes on beyond what was looked at.
        return start, (pattern.match(text, link.end()) or given).end()
    return start, start + len(value)


def _is_secret_setting(name: re.Match[str], link: str, value: str, quote: str) -> bool:
    look, operator, before = look_of(value), link.strip(), _before(name)
    if not look or (_is_code(value) and not quote):
        return False
    is_flag = not operator and value[0] != "-" and bool(re.search(r"(?<!\S)--?[\w-]*$", before))
    if name["key"]:
        return look is Look.RANDOM and " " not in value and bool(operator or is_flag)
    if name["pin"] or (value.isdigit() and "token" in name[0].lower()):  # Tokens are counted, too.
        return value.isdigit() and bool(name["pin"] or len(value) >= 10)
    is_quoted = quote in ("'", '"')
    if link in ("=", ">") or (operator and is_quoted):
        return True
    # After a colon, as in YAML, a word is a value only if the line ends with it.
    rest = name.string[name.end() : name.end() + 2 * _AFTER].partition("\n")[0].rstrip()
    is_last = bool(operator) and rest.endswith(link + value)
    if is_last and ((name[0].isupper() and before.endswith("_")) or re.fullmatch("[a-z]{14,}", value)):
        return True
    is_word_enough = is_flag or ((is_quoted or (is_last and "_" not in value)) and not _is_prose(value))
    return bool(name["password"]) and (is_word_enough or (look >= Look.NUMBERED and len(value) >= 6))


def _said(name: re.Match[str]) -> Iterator[Span]:
    """Find a plain word or a passphrase that a sentence calls the password."""
    text, before = name.string, _before(name)
    said = re.compile(_SAID_AFTER).match(text, name.end())
    if said and (said["link"] != "to" or re.search(r"(?i)set|change|update|hasło", before + name[0])):
        yield from _span_unless_prose(said)
    yield from _span_unless_prose(re.search(_SAID_BEFORE, before), offset=name.start() - len(before))
    if name["password"] and re.search(_LOGIN_BEFORE, before):
        yield from _span_unless_prose(re.compile(f" {_LAST_WORDS}").match(text, name.end()))


def _span_unless_prose(said: re.Match[str] | None, offset: int = 0) -> Iterator[Span]:
    if said and look_of(value := said["value"]) and not _is_prose(value):
        is_term = look_of(value) is Look.WORD and re.search(r"[\d_.]|^[A-Z]{2,5}$", value)
        if not is_term and not any(re.fullmatch(_NAME, word) for word in value.split()):
            yield offset + said.start("value"), offset + said.end("value")


def _surroundings(name: re.Match[str]) -> Span:
    """Return the range around the name on its line, plus the next line if this one introduces a value."""
    near = (
        r"(?i)[^\n]*(?:(?:(?<=[:\uff1a=])|(?<=:\*\*)|(?<=below)|(?<= is)|(?<=:[ \r]))(?:\s|```\w*)+[^\n]*)?"
    )
    after = re.compile(near).match(name.string, name.end(), name.end() + _AFTER)
    return name.start() - len(_before(name)), after.end() if after else name.end()


def _is_secret_near(kind: str, text: str, start: int, end: int) -> bool:
    look = _look_at(text, start, end)
    if look < Look.NUMBERED:
        return False
    is_given = re.search(
        rf"(?i)(?:{_IS}|\bkey|\bcode|\bwith|[/,(])[\s\"'`*]*+$", text[max(0, start - 20) : start]
    )
    if kind == "key":
        return look is Look.RANDOM and bool(is_given)
    if kind == "pin":
        return bool(is_given) and (look > Look.NUMBERED or text[start:end].isdigit())
    if kind == "login":
        return look >= Look.PASSWORD and bool(is_given)
    return look >= Look.PASSWORD


def _look_at(text: str, start: int, end: int) -> Look:
    """Rate a word in context. Code, and a value labelled as a commit or an id, count as plain words."""
    value = text[start : min(end, start + _AFTER)]
    called = (
        r"(?i)(?<![a-z])(?:commit|sha|sha256|digest|id|uuid|revision|branch|version)(?: is)?[\s:=\"'`]*+$"
    )
    if (look := look_of(value)) > Look.WORD and (
        _is_code(value) or re.search(called, text[max(0, start - 20) : start])
    ):
        return Look.WORD
    return look


def _is_asked_for(name: re.Match[str]) -> bool:
    """Whether the sentence asks for the credential itself, and not for a choice about it."""
    sentence = name.string
    if re.match(_ASKS_ABOUT, sentence[:20]) or not re.compile(_ENDS_THE_SUBJECT).match(sentence, name.end()):
        return False
    if re.search(r"(?i)\b(?:of|for|with|about|to|when|if) (?:the |an? )?(?:\w+ )?$", before := _before(name)):
        return bool(re.search(r"(?i)\b(?:value|me with|(?:use|set|want|like) for)\b", before))
    if re.search(r"(?i)\bwe (?:need|have) (?:an? )?$|\bwhich \w+ \w+[^is]s (?:the )?$", before):
        return False
    # A label, such as "Database password" or "And the API key?", has no verb.
    has_verb = re.search(r"(?i)\b(?:an?|we|or|should|do|is|are|(?<=\w )(?<!and )the)\b", before)
    is_label = len(sentence) <= 60 and not sentence.endswith(".") and not has_verb
    return bool(is_label or re.search(_ASKS_FOR, before))


def _is_code(value: str) -> bool:
    """Whether an unquoted value is a call, an attribute or a type."""
    return bool(re.match(_CODE, value))


def _is_prose(words: str) -> bool:
    """Whether these are words of a sentence, such as "hashed" or "ask me", and so not a password."""
    each = re.split(r"[ -]", words.lower())
    is_ending_enough = len(each) < 3  # A passphrase of several words may well have one that ends in -ing.
    return any(
        _is_everyday(word) or (is_ending_enough and re.fullmatch(_EVERYDAY_ENDING, word)) for word in each
    )


def _is_everyday(word: str) -> bool:
    return word.lower() in _EVERYDAY or bool(re.fullmatch(f"{_SETTING}|secrets|passwords", word))


def _is_pronounceable(word: str) -> bool:
    return bool(re.search("(?i)[aeiouy]", word)) and not re.search(
        r"(?i)[^aeiouy]{5}|q[^ul]|[jxz][^aeiouyptc]", word
    )
