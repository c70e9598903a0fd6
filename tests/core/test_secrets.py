"""Which texts are sure secrets. Each is put together here, so that no file holds one."""

import pytest

from decided.core import secrets
from decided.core.text import one_line

BODY, HEX, CAPITALS = "q7Rk2Vm9Zt4Lw8Bn" * 8, "3fa9c1d7" * 8, "Q7RK2VM5ZT4LW6BN" * 4
TOKENS = [
    "ghp_" + BODY[:36],
    "github_pat_" + f"{BODY[:22]}_{BODY[:59]}",
    "glpat-" + BODY[:20],
    "glpat-" + f"{BODY[:40]}.01.{HEX[:9]}",
    "AKIA" + CAPITALS[:16],
    "ASIA" + CAPITALS[:16],
    "xoxb-" + f"2718281828-3141592653-{BODY[:24]}",
    "sk_live_" + BODY[:24],
    "whsec_" + BODY[:32],
    "sk-ant-" + f"api03-{BODY[:93]}AA",
    "sk-proj-" + BODY,
    "sk-" + BODY[:48],
    "sk-or-v1-" + HEX,
    "gsk_" + BODY[:52],
    "xai-" + BODY[:80],
    "AIza" + BODY[:35],
    "GOCSPX-" + BODY[:28],
    "ya29." + BODY,
    "npm_" + BODY[:36],
    "pypi-AgE" + BODY,
    "rubygems_" + HEX[:48],
    "dckr_pat_" + BODY[:27],
    "hf_" + BODY[:34],
    "SG." + f"{BODY[:22]}.{BODY[:43]}",
    "dop_v1_" + HEX,
    "shpat_" + HEX[:32],
    "hvs." + BODY[:95],
    "AGE-SECRET-KEY-1" + CAPITALS[:58],
]
KEY = "-----BEGIN {0}PRIVATE KEY-----{{}}-----END {0}PRIVATE KEY-----"
SURROUNDED = [
    ("aws_secret_access_key = {}", BODY[:40]),
    ("AccountKey={};", BODY[:86] + "=="),
    ("https://hooks.slack.com/services/T0AB12/B0CD34/{}", BODY[:24]),
    ("https://discord.com/api/webhooks/1234/{}", BODY[:68]),
    (KEY.format("RSA "), f"{BODY[:64]}\n{BODY[:20]}\n"),
    (KEY.format(""), f"{BODY[:64]}\\n{BODY[:20]}\\n"),
    ("redis://:{}@cache:6379", BODY[:9]),
    ("jdbc:postgresql://db/shop?user=app&password={}&ssl=true", BODY[:9]),
    ("jdbc:sqlserver://db:1433;Password={};", BODY[:9]),
    ("smtp://me@example.org:{}@mail", BODY[:9]),
    *(
        ("postgres://app:{}@db/shop", each)
        for each in ("hunter2", "a9/b7c", "p@ss!w0rd", "$uper5ecret", "48213")
    ),
    *((form, TOKENS[0]) for form in ("令牌是{}。", "a\\n{}", "t%3D{}", "_{}_", "https://x:{}@github.com")),
]


@pytest.mark.parametrize(("form", "secret"), [*(("Use `{}`.", each) for each in TOKENS), *SURROUNDED])
def test_a_secret_is_masked_whole_and_what_is_left_is_none(form, secret):
    masked = secrets.mask(form.format(secret))
    assert masked == form.format(secrets.MASK)
    assert list(secrets.find(masked)) == []


def test_every_form_has_an_example_above():
    text = " ".join([*TOKENS, *(form.format(secret) for form, secret in SURROUNDED)])
    assert {secret.kind for secret in secrets.find(text)} == {form.kind for form in secrets.FORMS}


STAND_INS = r"""<password> ${PW} $PW $db_password **** [REDACTED] xxxx {{pw}} {0} %s %PW% (hidden) ...
password 密码 my-secret-password DB_PASSWORD app $(pw) ${PW:-a1} [^@]+ \w+ .* YOUR_KEY changeme postgres"""


@pytest.mark.parametrize(
    "text",
    [
        *(f"postgres://app:{each}@db/shop" for each in STAND_INS.split()),
        *(f"jdbc:mysql://db/shop?password={each}" for each in ("${PW}", "$PW", "<password>", "***", "")),
        "https://zoom.us/j/123456789?pwd=Zk39vQx81LmZk39vQx81Lm",
        f"Commit {HEX[:40]}, sha256:{HEX}, 01MAP943QW4255C514K5D5CAGR, 3fa9c1d7-3fa9-41d7-8fa9-c1d73fa9c1d7",
        "The password is in $TOKEN, and tokens start with ghp_ or sk-ant-",
        "ghp_" + "x" * 36,
        "AKIA" + "IOSFODNN7EXAMPLE",
        "sk_test_" + "4eC39HqLyjWD" + "arjtT1zdp7dc",
        "pk_live_" + BODY[:24],
        "task-" + BODY[:48],
        "glrt-" + "runner-token-goes-here",
        "hf_" + "AutoModelForSequenceClassification",
        "ASIA" + "PACIFICREGIONONE",
        KEY.format("RSA ").format("\n...\n"),
        "http://localhost:5173/@vite/client http://host:port/u/a@b.org http://h:80?to=a@b.org",
        "ssh://git@github.com:22/a/b.git@v1 git+ssh://git@github.com:org/repo@main",
        f"docker://alpine:3.19@sha256:{HEX} file://C:/Users/a@b http://[::1]:80/a@b",
    ],
)
def test_what_only_looks_like_a_secret_is_none(text):
    assert list(secrets.find(text)) == []


def test_a_line_is_never_cut_in_the_middle_of_a_secret():
    assert one_line(f"Use {TOKENS[0]} for the nightly deployment", 30) == "Use [secret] for the nightly…"
