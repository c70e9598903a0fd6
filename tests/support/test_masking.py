"""Masking hides secrets and personal details, and leaves templates, code and talk about secrets whole."""

import pytest

from decided.support.masking import mask, mask_answer, mask_together

RANDOM = "q8Zr2LmX9vTb" + "4NcK7wYd1HsF" + "6gJp3AeU5oRi"
MADE_UP, HEX = "tulip" + "772", "9f2c41d07be35a6c" + "8e1b4f70d92a3c5e"


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("key sk-" + "ant-api03-" + "a1" * 20, "key [secret]"),
        ("gh" + "p_" + "A1" * 18 + " and AK" + "IA" + "B2" * 8, "[secret] and [secret]"),
        ("postgres://app:p@ss@db.example.com/shop", "postgres://app:[secret]@db.example.com/shop"),
        ("Authorization: Bearer abcDEF123456789xyz", "Authorization: Bearer [secret]"),
        ('DB_PASSWORD=hunter and "api_key": "abc def"', 'DB_PASSWORD=[secret] and "api_key": "[secret]"'),
        ("the password is hunter22.", "the password is [secret]."),
        ("The password is `hunter22`", "The password is `[secret]`"),
        ("-----BEGIN RSA PRIV" + "ATE KEY-----\nabc\n-----END RSA PRIVATE KEY----- end", "[secret] end"),
        ("DB_PASS=abcd x --password abc123", "DB_PASS=[secret] x --password [secret]"),
        ("PASSWORD_PROD=hunter secret=123456", "PASSWORD_PROD=[secret] secret=[secret]"),
        ("password=Pass(1x!", "password=[secret]"),
        ("curl -u bob:abcdef", "curl -u bob:[secret]"),
        ("DB_PASSWORD: postgres\nDB: shop", "DB_PASSWORD: [secret]\nDB: shop"),
        ("password=correct.horse;user=app", "password=[secret];user=app"),
        ("password='$ecr3t\"(x'", "password='[secret]'"),
        ("SECRET_KEY_BASE=" + "9f2c" * 200 + " end", "SECRET_KEY_BASE=[secret] end"),
        ("CREATE USER app IDENTIFIED BY 'hunter22'", "CREATE USER app IDENTIFIED BY '[secret]'"),
        (f"Use acme_{RANDOM} there", "Use [secret] there"),
        ("mail sam.b+x@shop.example.com.", "mail [email]."),
        ("/home/sam/notes, /Users/sam and C:\\Users\\sam b\\x", "~/notes, ~ and ~\\x"),
        ("/work/shop/src/a.py", "src/a.py"),
        ("projects/-home-sam-shop/x", "projects/~-shop/x"),
        (
            "projects/-Users-sam-lee-shop/x projects\\C--Users-sam-lee-shop",
            "projects/~-shop/x projects\\~-shop",
        ),
    ],
)
def test_what_is_private_is_masked_once(text, masked):
    assert mask(text, "/work/shop") == mask(masked, "/work/shop") == masked


@pytest.mark.parametrize(
    "text",
    [
        "logo@2x.png git@example.com:o/r.git",
        "The token is new; use bearer authentication, task-runner-with-long-name, GET /users/me",
        "The token is HMAC-SHA256, token_ttl=3600, max_tokens=100000, and the password is argon2id-hashed",
        "The secret is 32-byte, the API key is base64-encoded, token: RS256/ES256",
        'token: "{{ .Env.TOKEN }}" TOKEN={{.Env.TOKEN}} password: ${{ secrets.DB_1 }}',
        'TOKEN=$(gh auth token) PASSWORD="$DB_PASS" API_KEY=<your key> SECRET=... TOKEN=%TOKEN%',
        "postgres://app:${DB_PASSWORD}@db/shop curl -u bob:$PASSWORD",
        'api_key=os.environ["KEY"], token=args.token, privateKey: Uint8Array',
        'token_type="refresh" password_file=/run/secrets/db1 credentials: "include"',
        "key 01J9ZQ4X7M2K8R5T3V6W9Y0B1C of 298c7f1f1be36eea6401f9cc61701549ecee2983",
        f"https://example.com/document/{RANDOM}/edit sha512-{RANDOM}",
    ],
)
def test_templates_code_and_talk_stay_whole(text):
    assert mask(text) == text


def test_a_known_users_name_is_masked_exactly_in_a_slug(monkeypatch):
    assert mask("p/-Users-sam-lee-web-shop/x", "/Users/sam-lee/web-shop") == "p/~-web-shop/x"
    monkeypatch.setenv("HOME", "/home/sam.lee")
    assert mask("p/-home-sam-lee/x p/-home-sam-lee") == "p/~/x p/~"


@pytest.mark.parametrize(
    ("question", "answer", "secret"),
    [
        ("What is the staging password?", "§", "sterling"),
        ("What is the staging password?", "§", "pa,ss|w0rd=x1"),
        ("Database password", "it's § for now", "letmein"),
        ("Enter the passphrase for the deploy key", "it is §", "velvet monkey walrus dragon"),
        ("I have set it up. Which API key should the importer use?", "§", HEX),
        ("Where do I get the token?", "Take mine, §", HEX),
        ("What is the 2FA code?", "§", "482913"),
        ("How do we log in?", "admin / §", "letmein"),
        ("Wie lautet das Passwort?", "§", MADE_UP),
        ("", "The password for the old server is §, I think", "letmein"),
        ("", "The token, which I made yesterday in the console, is §.", HEX),
        ("", "user admin, password §", MADE_UP),
        ("", "§ is the password", MADE_UP),
        ("", "Here is the key:\n```\n§\n```", HEX),
        ("", "密码是§。", MADE_UP),
        ("", "<password>§</password>", "letmein"),
        ("", "try again with §", "Tulip" + "2024!"),
        ("", "mysql -h db \\\n -u root -p§ shop", "letmein"),
        ("", "sshpass -p '§' ssh -p 2222 host", "let me; in"),
        ("", "redis-cli -a § ping", "letmein"),
        ("", "echo § | docker login --password-stdin", "letmein"),
        *(("", "postgres:/" + "/app:§@db/shop", f"12{sign}ab{sign}c") for sign in "/@#?:%&'\"[("),
    ],
)
def test_what_is_around_a_secret_gives_it_away(question, answer, secret):
    masked = answer.replace("§", "[secret]")
    assert mask_answer(question, answer.replace("§", secret)) == mask_answer(question, masked) == masked


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Which password hashing?", "argon2id"),
        ("Which library checks passwords?", "zxcvbn"),
        ("Where is the API key kept?", "In Vault"),
        ("What is the minimum password length?", "1024"),
        ("What is the admin password?", "Ask the platform team"),
        ("What is the admin password?", "Skip"),
        ("Which password should the job use?", "DB_PASSWORD"),
        ("Which token should CI use?", "${{ secrets.TOKEN }}"),
        ("What is the primary key?", "order_id"),
        ("Which commit fixed the token check?", f"commit {HEX}, in src/auth/jwt_v2.py:48"),
        ("How do we connect?", "mysql -P 3306 -u app -p shop, or http://localhost:3000/@sam/posts"),
    ],
)
def test_a_decision_about_a_credential_stays_whole(question, answer):
    assert mask_answer(question, answer) == answer


def test_a_secret_is_masked_where_it_is_repeated_unless_it_is_a_word():
    said = [
        ("Password?", MADE_UP),
        ("", f"I tried `{MADE_UP}`."),
        ("Password?", "postgres"),
        ("", "Use postgres"),
    ]
    assert mask_together(said) == ["[secret]", "I tried `[secret]`.", "[secret]", "Use postgres"]
