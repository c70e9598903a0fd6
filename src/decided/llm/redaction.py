"""Masking secrets, e-mail addresses and home folders. ADR/0008-private-inbox.md says why with no library."""

import os
import re
from collections.abc import Callable
from functools import cache

from decided.llm import named_secrets
from decided.llm.secret_values import is_no_word, is_random, is_stand_in

_Rules = tuple[tuple[str, str | Callable[[re.Match[str]], str]], ...]

_SECRET = "[secret]"
_TOKENS = (
    r"sk-(?=[a-z_-]*+[\dA-Z])[\w-]{20,}",
    r"[sr]k_(?:live|test)_\w{16,}|whsec_\w{20,}",
    r"gh[pousr]_\w{20,}|github_pat_\w{20,}",
    r"gl(?:pat|dt|rtr?|cbt|ptt|ft|oas|soat|imt|agent|ffct|wt)-[\w-]{20,}",
    r"(?:AKIA|ASIA|ABIA|ACCA)[0-9A-Z]{16}",
    r"AIza[\w-]{30,}|ya29\.[\w-]{20,}|GOCSPX-[\w-]{20,}",
    r"x(?:ox[a-z]|app)-[\w-]{10,}",
    r"https://(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/[\w/-]+",
    r"npm_\w{30,}|pypi-[\w-]{50,}|hf_\w{30,}|do[opr]_v1_\w{40,}",
    r"shp(?:at|ss)_\w{30,}|gsk_\w{30,}|xai-\w{40,}",
    r"(?:sbp|squ|sqp|CLOJARS)_\w{40,}|(?:xkeysib|HRKU|NRAK|AGE-SECRET-KEY)-[\w-]{25,}",
    r"SG\.[\w-]{20,}\.[\w-]{20,}",
    r"eyJ[\w-]{8,}+\.[\w-]{8,}+(?:\.[\w-]*+)?",
)


def _unless_stand_in(found: re.Match[str]) -> str:
    return found[0] if is_stand_in(found[2]) else found[1] + _SECRET


def _if_no_word(found: re.Match[str]) -> str:
    return found[1] + _SECRET if not is_stand_in(found[2]) and is_no_word(found[2]) else found[0]


def _if_random(found: re.Match[str]) -> str:
    """Hashes and most ids have letters of one case only, and so are left."""
    longest = max(re.split(r"[/_-]", found[0]), key=len)
    has_all_kinds = all(re.search(kind, longest) for kind in ("[a-z]", "[A-Z]", r"\d"))
    return _SECRET if len(longest) >= 26 and has_all_kinds and is_random(longest) else found[0]


_SECRETS: _Rules = (
    (r"(?s)-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----.*?(?:-----END [A-Z ]{0,50}-----|\Z)", _SECRET),
    (rf"(?<![\w-])(?:{'|'.join(_TOKENS)})", _SECRET),
    (r"(://[^\s:/@]{0,200}+:)([^\s/]{1,200})(?=@)", _unless_stand_in),
    (
        r"(?i)(\bbearer\s++|\bauthorization[\"']?:\s*+[\"']?(?:basic|token|ntlm)\s++)([\w.~+/=-]{12,}+)",
        _if_no_word,
    ),
    (r"(\s(?:-u|--user) [\"']?[A-Za-z][\w.@-]{0,100}+:)([^\s\"']{6,}+)", _unless_stand_in),
    (r"(?<![\w+/.-])(?!sha\d{1,3}-|0x|Qm|/)(?<!SHA256:)[\w+/-]{32,}+={0,2}", _if_random),
)
_PERSONAL: _Rules = (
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


def mask(text: str, project_folder: str | None = None) -> str:
    """The text with all three masked. Paths inside the project's folder become relative."""
    if project_folder and len(project_folder) > 1:
        text = text.replace(f"{project_folder}/", "").replace(f"{project_folder}\\", "")
    homes = {os.path.expanduser("~"), *_pattern(_HOME).findall(project_folder or "")[:1]}
    for home in sorted((each for each in homes if len(each) > 1), key=len, reverse=True):
        text = re.sub(rf"(?<![\w.]){re.escape(home)}(?![\w-])", "~", text)
        # Claude Code names a project's folder with such a slug.
        text = re.sub(rf"(?<![\w-]){re.sub(r'[^A-Za-z0-9]', '-', home)}(?=-|/|\\|$)", "~", text)
    return _applied(_PERSONAL, mask_secrets(text))


def mask_secrets(text: str) -> str:
    text, kept, done = _applied(_SECRETS, text), [], 0
    for start, end in named_secrets.spans(text):
        kept.append(text[done:start])
        done = end
    return _SECRET.join([*kept, text[done:]]).encode(errors="replace").decode()


def _applied(rules: _Rules, text: str) -> str:
    for source, replacement in rules:
        if (pattern := _pattern(source)).search(text):  # Cheaper than a substitution that finds nothing.
            text = pattern.sub(replacement, text)
    return text


@cache
def _pattern(source: str) -> re.Pattern[str]:
    """Compiled on first use, to keep start-up quick."""
    return re.compile(source)
