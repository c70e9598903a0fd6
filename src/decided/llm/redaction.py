"""Masking secrets, e-mail addresses and home folders. ADR/0008-private-inbox.md says why with no library."""

import os
import re
from functools import cache

_SECRET = "[secret]"
_TOKENS = (
    r"sk-[\w-]{20,}",
    r"[sr]k_(?:live|test)_\w{16,}|whsec_\w{20,}",
    r"gh[pousr]_\w{20,}|github_pat_\w{20,}|gl(?:pat|dt|rt)-[\w-]{20,}",
    r"(?:AKIA|ASIA|ABIA|ACCA)[0-9A-Z]{16}",
    r"AIza[\w-]{30,}|ya29\.[\w-]{20,}|GOCSPX-[\w-]{20,}",
    r"x(?:ox[a-z]|app)-[\w-]{10,}|https://hooks\.slack\.com/services/[\w/]+",
    r"npm_\w{30,}|pypi-[\w-]{50,}|hf_\w{30,}|dop_v1_\w{40,}|shp(?:at|ss)_\w{30,}|gsk_\w{30,}|xai-\w{40,}",
    r"SG\.[\w-]{20,}\.[\w-]{20,}",
    r"eyJ[\w-]{8,}+\.[\w-]{8,}+(?:\.[\w-]*+)?",
)
_NAMES = r"(?:pass(?:word|wd|phrase)|_pass|secret|token|(?:api|access|private|account)[_-]?key|credentials?)"
_SECRETS = (
    (r"(?s)-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----.*?(?:-----END [A-Z ]{0,50}-----|\Z)", _SECRET),
    (rf"(?<![\w-])(?:{'|'.join(_TOKENS)})", _SECRET),
    (r"(://[^\s:/@]{0,200}+:)[^\s/]{1,200}(?=@)", rf"\1{_SECRET}"),
    (
        r"(?i)(\bbearer\s++|\bauthorization:\s*+basic\s++)(?=[a-z.~+/=-]{0,40}+[\d_])[\w.~+/=-]{12,}+",
        rf"\1{_SECRET}",
    ),
    # After `=` or in quotes any value is one. After a colon or "is" it may be prose, unless it has a digit.
    (rf"(?i)({_NAMES}(?:_\w{{1,20}})?[\"']?\s?[:=]\s?[\"'])[^\"'\n]{{4,}}+", rf"\1{_SECRET}"),
    (rf"(?i)({_NAMES}(?:_\w{{1,20}})?=)(?![\"'=])\S{{4,}}+", rf"\1{_SECRET}"),
    (rf"(?i)({_NAMES}(?:_\w{{1,20}})?(?::| =| is) ?)(?=[^\s\d]{{0,100}}+\d)[^\s\"']{{7,}}+", rf"\1{_SECRET}"),
    (rf"(?i)(--[a-z-]{{0,20}}{_NAMES} )(?=[^\s\d]{{0,100}}+\d)\S{{6,}}+", rf"\1{_SECRET}"),
    (r"(\s(?:-u|--user) [\"']?[A-Za-z][\w.@-]{0,100}+:)[^\s\"']{6,}+", rf"\1{_SECRET}"),
)
_PERSONAL = (
    (r"(?<![\w.+%-])(?!git@)[\w.+%-]{1,64}+@(?!\dx\.)(?:[\w-]{1,63}+\.){1,8}[A-Za-z]{2,}+", "[email]"),
    (r"(?<![\w-])-(?:home|Users)-\w{1,64}+", "~"),  # As Claude Code spells a folder in its own paths.
    (
        r"(?i)(?<![\w.])(?:[a-z]:[\\/]{1,2}Users[\\/]{1,2}|(?:/mnt/[a-z])?(?-i:/home/|/Users/))[^\s\\/\"'`:,)]++",
        "~",
    ),
    (r"(?<![\w.])/root(?=/)", "~"),
)


def mask(text: str, project_folder: str | None = None) -> str:
    """The text with all three masked. Paths inside the project's folder become relative."""
    if project_folder and len(project_folder) > 1:
        text = text.replace(f"{project_folder}/", "").replace(f"{project_folder}\\", "")
    if len(home := os.path.expanduser("~")) > 1:
        text = re.sub(rf"(?<![\w.]){re.escape(home)}(?![\w-])", "~", text)
    return _applied(_PERSONAL, mask_secrets(text))


def mask_secrets(text: str) -> str:
    return _applied(_SECRETS, text).encode(errors="replace").decode()


def _applied(rules: tuple[tuple[str, str], ...], text: str) -> str:
    for pattern, replacement in _compiled(rules):
        if pattern.search(text):  # Cheaper than a substitution that finds nothing.
            text = pattern.sub(replacement, text)
    return text


@cache
def _compiled(rules: tuple[tuple[str, str], ...]) -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(pattern), replacement) for pattern, replacement in rules]
