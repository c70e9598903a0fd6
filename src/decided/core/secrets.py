"""Finding and masking text whose format alone proves it a credential. `support.masking` adds guesses."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

MASK = "[secret]"


class Form(NamedTuple):
    """The format of one kind of secret: one of the prefixes in `starts`, then the regex `rest`.

    The prefixes are plain text, so no regex runs on a text that has none. If `rest` has a group `value`,
    what comes before that is not secret.
    """

    kind: str
    starts: tuple[str, ...]
    rest: str


_GITLAB = ("pat", "dt", "rt", "rtr", "cbt", "ptt", "ft", "oas", "soat", "imt", "agent", "ffct", "wt")
_NOT_A_PORT = r"(?!(?:\d{1,5}|(?i:port))[/?#,;)\]>|*])"
_AT_A_HOST = r"(?=@(?!sha256:)[\w\[<{$%])"
FORMS = (
    Form("a GitHub token", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), r"[A-Za-z\d]{30,}"),
    Form("a GitHub token", ("github_pat_",), r"\w{50,}"),
    Form("a GitLab token", tuple(f"gl{each}-" for each in _GITLAB), r"[\w-]{20,}(?:\.\w\w\.?\w{7,})?"),
    Form("an AWS access key", ("AKIA",), r"[A-Z\d]{16}(?![A-Za-z\d])"),
    Form("an AWS access key", ("ASIA",), r"(?=[A-Z]*\d)[A-Z\d]{16}(?![A-Za-z\d])"),
    Form(
        "an AWS secret key",
        ("secret_access_key", "SECRET_ACCESS_KEY", "SecretAccessKey", "secretAccessKey"),
        r"[\"']? *[=:] *[\"']?(?P<value>[A-Za-z\d+/]{40})(?![\w+/])",
    ),
    Form(
        "a Slack token",
        ("xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxe-", "xoxc-", "xapp-"),
        r"\d+-[A-Za-z\d-]{16,}",
    ),
    Form("a Slack webhook", ("hooks.slack.com/",), r"[a-z]+/(?:[A-Z\d]+/){2,3}(?P<value>[A-Za-z\d]{20,})"),
    Form("a Discord webhook", ("discord.com/", "discordapp.com/"), r"api/webhooks/\d+/(?P<value>[\w-]{60,})"),
    Form("a Stripe secret key", ("sk_live_", "rk_live_", "sk_test_", "rk_test_"), r"[A-Za-z\d]{20,}"),
    Form("a webhook's signing secret", ("whsec_",), r"[A-Za-z\d+/]{32,}"),
    Form("an Anthropic key", ("sk-ant-",), r"[a-z]+\d\d-[\w-]{32,}"),
    Form("an OpenAI key", ("sk-proj-", "sk-svcacct-", "sk-admin-"), r"[\w-]{40,}"),
    Form("an OpenAI key", ("sk-",), r"(?:[A-Za-z\d]{48}(?![A-Za-z\d])|[\w-]{20,80}T3BlbkFJ[\w-]{20,})"),
    Form("an OpenRouter key", ("sk-or-v1-",), r"[a-f\d]{64}"),
    Form("a Groq key", ("gsk_",), r"[A-Za-z\d]{48,}"),
    Form("an xAI key", ("xai-",), r"[A-Za-z\d]{70,}"),
    Form("a Google API key", ("AIza",), r"[\w-]{35}"),
    Form("a Google OAuth secret", ("GOCSPX-",), r"[\w-]{28,}"),
    Form("a Google OAuth token", ("ya29.",), r"(?:c\.)?[\w-]{50,}"),
    Form("an Azure storage key", ("AccountKey=",), r"(?P<value>[A-Za-z\d+/]{86}==)"),
    Form("an npm token", ("npm_",), r"[A-Za-z\d]{36,}"),
    Form("a PyPI token", ("pypi-AgE",), r"[\w-]{50,}"),
    Form("a RubyGems key", ("rubygems_",), r"[a-f\d]{48}"),
    Form("a Docker Hub token", ("dckr_pat_", "dckr_oat_"), r"[\w-]{27,}"),
    Form("a Hugging Face token", ("hf_",), r"[A-Za-z\d]{34,}"),
    Form("a SendGrid key", ("SG.",), r"[\w-]{22}\.[\w-]{43}"),
    Form("a DigitalOcean token", ("dop_v1_", "doo_v1_", "dor_v1_"), r"[a-f\d]{64}"),
    Form("a Shopify token", ("shpat_", "shpca_", "shppa_", "shpss_"), r"[A-Fa-f\d]{32}"),
    Form("a Vault token", ("hvs.", "hvb."), r"[\w-]{90,}"),
    Form("a private key", ("AGE-SECRET-KEY-1",), r"[A-Z\d]{58}"),
    Form(
        "a private key",
        ("-----BEGIN ",),
        r"[A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?s:(?!-----).){0,300}?"
        r"(?P<value>[A-Za-z\d+/]{40,})(?s:.*?)(?=-----END|\Z)",
    ),
    Form(
        "a URL's password",
        ("://",),
        rf"(?!git@)[^\s:/?#\[\"`]{{0,200}}+:{_NOT_A_PORT}"
        rf"(?P<value>[^\s/\"`]{{1,200}}|\w[\w+/=]{{1,200}}[\w+=]){_AT_A_HOST}",
    ),
    Form(
        "a URL's password",
        ("://",),
        r"[^\s\"`?;]{1,300}+[^\s\"`]{0,300}?(?<=[?&;])(?i:password|passwd)=(?P<value>[^\s&;\"'`]{0,200}"
        r"[^\s&;\"'`.,)])",
    ),
)
_BY_START = [(start, form) for form in FORMS for start in form.starts]

# A token may follow an escape such as `\n` or `%3D`, but it does not begin in the middle of a word.
_START_OF_A_WORD = r"(?:\b|(?<=_)|(?<=\\[nrt])|(?<=%[\dA-F]{2})|(?=\W))"
_BLANK = r"xxxxx|XXXXX|^0+$|(?i:example|placeholder|redacted|changeme|your[_-])"
_WORDS = r"[a-z]+(?:[_-][a-z]+)+|[A-Z]+(?:[_-][A-Z]+)+|[a-z]*+(?:[A-Z][a-z]{2,}+){4,}"
_SAMPLE_KEYS = ("4eC39HqLyjWD", "BQokikJOvBiI", "Eby8vdM02xNO")
"""How the sample keys in Stripe's manual begin, and the fixed key of Azure's storage emulator."""
_PLACEHOLDER_PASSWORDS = (
    r"[$#%\\]?[<\[{(].*[>\]})]\S{0,3}",  # In brackets: a template, a description or a regular expression.
    r"\\?\$(?:[A-Z_][A-Z\d_]*|[A-Za-z_]+|\d|env:\w+)|%\w+%|%[sv]|[A-Z]+(?:_[A-Z\d]+)+",  # A variable.
    r"(?:[\W_xX]|(?<=\\)[wSd])+",  # Blanked out.
    r"[^\x00-\x7f]+",  # A word in another script, which a URL cannot hold as it is.
    r"(?i:(?:(?:pass(?:word|wd)?|pwd?|secret|token|key|api|access|auth|my|your|the|some|db|user|name|here|app"
    r"|admin|root|guest|test|dev|local|postgres|mysql|aws|tiger|foo|bar|baz|p|x-oauth-basic)[_-]?)++)",
)


class Secret(NamedTuple):
    """Where a secret is in a text. `kind` has its article: "a GitHub token"."""

    kind: str
    start: int
    end: int


def find(text: str) -> Iterator[Secret]:
    """Yield each secret, in the order of `FORMS`. Two may overlap: a URL's password can be a token."""
    for start, form in _BY_START:
        if start in text:
            for found in _pattern(start, form.rest).finditer(text):
                part = "value" if "value" in found.re.groupindex else 0
                value = found[part].removeprefix(start)
                is_stand_in = (
                    _is_placeholder_password(value, found[0])
                    if start == "://"
                    else _is_placeholder_token(value)
                )
                if not is_stand_in:
                    yield Secret(form.kind, found.start(part), found.end())


def mask(text: str) -> str:
    """Replace each secret with `MASK`."""
    kept, done = [], 0
    for start, end in sorted((secret.start, secret.end) for secret in find(text)):
        if start >= done:
            kept.append(text[done:start])
        done = max(done, end)
    return MASK.join([*kept, text[done:]]) if kept else text


def mask_within(value: Any) -> Any:
    """Mask the secrets in every string of a JSON value."""
    if isinstance(value, dict):
        return {key: mask_within(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(mask_within, value))
    return mask(value) if isinstance(value, str) else value


def _is_placeholder_token(value: str) -> bool:
    return bool(value.startswith(_SAMPLE_KEYS) or re.search(_BLANK, value) or re.fullmatch(_WORDS, value))


def _is_placeholder_password(value: str, login: str) -> bool:
    """Whether this is a placeholder, or a default that repeats the user name, as in `guest:guest`."""
    is_default = login == f"://{value}:{value}"
    return is_default or bool(
        re.search(_BLANK, value) or re.fullmatch("|".join(_PLACEHOLDER_PASSWORDS), value)
    )


@cache
def _pattern(start: str, rest: str) -> re.Pattern[str]:
    return re.compile(_START_OF_A_WORD + re.escape(start) + rest, re.ASCII)
