"""A table of credentials and of their look-alikes. Every value is drawn at run time, so none is a leak."""

import random
import string

import pytest
from bearings.storage import secrets

BASE62, HEX, UPPER = (
    string.ascii_letters + string.digits,
    "0123456789abcdef",
    string.ascii_uppercase + "234567",
)
HEADER = "-----BEGIN " + "PRIVATE KEY-----"


def drawn(length, alphabet=BASE62, seed=1):
    return "".join(random.Random(seed).choices(alphabet, k=length))


CREDENTIALS = [
    ("AKIA{}", drawn(16, UPPER)),
    ("ghp_{}", drawn(36)),
    ("github_pat_{}", drawn(82)),
    ("glpat-{}", drawn(20)),
    ("xoxb-{}", f"{drawn(12, string.digits)}-{drawn(24)}"),
    ("sk-ant-api03-{}", drawn(90)),
    ("sk_live_{}", drawn(24)),
    ("AIza{}", drawn(35)),
    ("npm_{}", drawn(36)),
    ("SG.{}", f"{drawn(22)}.{drawn(43)}"),
    ("dop_v1_{}", drawn(64, HEX)),
    ("shpat_{}", drawn(32, HEX)),
    ("hvs.{}", drawn(95)),
    ("lin_api_{}", drawn(40)),
    (HEADER + "\n{}\n", drawn(64)),
    (HEADER + "\\n{}\\n", drawn(64)),
    (HEADER + "\nProc-Type: 4,ENCRYPTED\n\n{}", drawn(64)),
    ("postgres://app:{}@db/app", drawn(8)),
    ("redis://:{}@cache", drawn(8) + "#1"),
    ("DB_PASSWORD={}", drawn(16)),
    ("export DB_PASS='{}'", drawn(7) + "!#" + drawn(7, seed=2)),
    ('"clientSecret": "{}"', drawn(32, HEX)),
    ("api-key: {}", "-".join(drawn(n, HEX, n) for n in (8, 4, 4, 4, 12))),
    ("aws_secret_access_key = {}", drawn(20) + "/" + drawn(19, seed=2)),
    ("Server=db;Pwd={};", drawn(14)),
    ("curl -H 'Authorization: Bearer {}'", drawn(30)),
    ("DB_PASSWORD_PROD={}", drawn(16)),
    ("APP_KEY=base64:{}=", drawn(43)),
    ("API key: {}", drawn(32)),
    ("the password is `{}`", drawn(16)),
    ("docker login --password {}", drawn(16)),
    ("curl -s -u ann:{} localhost", drawn(16)),
    ("mysqldump -u shop -p{} shop", drawn(16)),
    ("sshpass -p '{}' ssh build", drawn(16)),
    ("docker login -u ci -p {}", drawn(16)),
    ("redis-cli -h cache -a {}", drawn(16)),
    ("<server><password>{}</password></server>", drawn(16)),
    ("Bearer {}", drawn(40)),
    ("whsec_{}", drawn(32)),
    ("GOCSPX-{}", drawn(28)),
    ("gsk_{}", drawn(52)),
    ("OPENAI_KEY={}", drawn(32)),
    ("export ACME_KEY='{}'", drawn(24)),
    ("WEATHER_KEY={}", drawn(32, HEX)),
    ("MAPS_KEY_PROD: {}", drawn(20) + "-_" + drawn(17, seed=2)),
    ("ACME_KEY2={}==", drawn(40, BASE62 + "+/")),
    ("AZURE_OPENAI_KEY={}", drawn(32, HEX)),
    ("JWT_KEY={}", drawn(64, HEX)),
    ("HEROKU_KEY={}", "-".join(drawn(n, HEX, n) for n in (8, 4, 4, 4, 12))),
    ("os.environ['ACME_KEY'] = '{}'", drawn(32)),
    ('"openAIKey": "{}"', drawn(40, HEX)),
    ("acme_key: {}.", drawn(32)),
    ("Ocp-Apim-Subscription-Key: {}", drawn(32, HEX)),
    ("--acme-key={}", drawn(32)),
    ("privkey: {}", drawn(64, HEX)),
    ("DEVOPS_PAT={}", drawn(52, UPPER.lower())),
    ("SMTP_PW={}", drawn(16)),
]
ORDINARY = [
    "Reset the password.",
    f"mysql -u shop -p shop_{drawn(12)}",
    'mysql -u shop -p"$DB_PASSWORD" and <password>${env.MAVEN_PASSWORD}</password>',
    drawn(64, HEX),
    f"docker://python:3.12-slim@sha256:{drawn(64, HEX)}",
    "http://localhost:3000?email=ann@example.com",
    "https://shop.test?from=10:30&to=ann@shop.test",
    "postgres://app:${PASSWORD}@db/app",
    "postgres://[user]:[password]@host/db",
    "mongodb://root:[REDACTED]@db",
    "mysql://app:my_password@db and amqp://rabbit:rabbit@queue",
    f"Key files start with {HEADER} rather than the RSA header, since {drawn(40, HEX)}.",
    "OPENAI_API_KEY=sk-" + "x" * 24,
    "SLACK_TOKEN=xoxb-" + "your-bot-token",
    "AKIA" + "IOSFODNN7EXAMPLE",
    "DB_PASSWORD=$(pass show db/production)",
    "DB_PASSWORD=${POSTGRES_PASSWORD:-postgres}",
    "password = os.environ['DB_PASSWORD']",
    "token = base64.b64encode(raw)",
    "secret: k8s-db-creds-prod-v2",
    "secret_key = settings.JWT_HS256_KEY",
    "token: CancellationToken",
    "api_key: /run/secrets/mx7_api_key",
    "max_token=1000000000000",
    "PWD=/home/ann/src/h2o",
    f"next_page_token={drawn(24)}",
    f"cache_key={drawn(40, HEX)}",
    "Authorization: Bearer ACCESS_TOKEN_GOES_HERE",
    f"secret: sha256:{drawn(64, HEX)}",
    f"token: 0x{drawn(40, HEX)}",
    f"idempotency_token: {drawn(32, HEX)}",
    f"The token is {drawn(40, HEX)}, the commit's hash.",
    f"PASSWORD_HASH={drawn(40, HEX)}",
    "PWD=C:\\Users\\jd\\src2",
    "signing_key: ed25519/RS256, token: JWT/RS256/JWKS",
    "token: XMLHttpRequest and password: PBKDF2WithHmacSHA256",
    "postgresql://user:pass123@localhost/db",
    "The password is bcrypt-hashed, the API key is unauthenticated, and bearer authentication is off.",
    "curl -u ann:$NEXUS_PASSWORD and --token ${{secrets.GH_PAT}} or --password-stdin",
    "CACHE_KEY=user_profile_v2 and PARTITION_KEY=tenant_id",
    "STORAGE_KEY=shop:cart:v2 and THEME_KEY=preferredColorScheme2",
    "OPENAI_KEY=<your key>, OPENAI_KEY=${OPENAI_KEY} or OPENAI_KEY=your_openai_key_here",
    "OPENAI_KEY=" + "x" * 32,
    "OPENAI_KEY=REPLACE_WITH_REAL_VALUE",
    "openai_key = load_from_keychain(name)",
    "STRIPE_KEY=pk_" + f"test_{drawn(24)}",
    f"CACHE_KEY={drawn(32)}",
    f"IDEMPOTENCY_KEY={drawn(32)}",
    f"Sec-WebSocket-Key: {drawn(22)}==",
    "AWS_KMS_KEY=9f3b2c1a-12ab-34cd-56ef-9a8b7c6d5e4f",
    f"VAPID_PUBLIC_KEY={drawn(87)}",
    f"NEXT_PUBLIC_MAPS_KEY={drawn(32)}",
    f"RECAPTCHA_SITE_KEY={drawn(40)}",
    f"DEPLOY_KEY=AAAAC3{drawn(62)}",
    f"SOPS_KEY=age1{drawn(58, UPPER.lower())}",
    f"pubkey: {drawn(44)} and publicKey: {drawn(44)}",
    f"key: {drawn(20)}",
    f"GPG_KEY={drawn(40, HEX).upper()}",
    f"LAYER_KEY={drawn(64, HEX)}",
    f"layer_key: {drawn(32, HEX)}",
    f"LAYER_KEY=sha256:{drawn(64, HEX)}",
    f"LAYER_KEY=linux-deps-{drawn(32, HEX)}",
    "TENANT_KEY=" + "-".join(drawn(n, HEX, n) for n in (8, 4, 4, 4, 12)),
    f"ORDER_KEY=01{drawn(24, 'ABCDEFGHJKMNPQRSTVWXYZ0123456789')}",
    f"AVATAR_KEY=uploads/{drawn(22)}.png",
    "SSH_KEY=~/.ssh/id_ed25519 and TLS_KEY=certs/x509v3/srv01.pem",
    "signer_key: Ed25519PrivateKey and CURVE_KEY=Bip32Slip10Secp256k1",
    "SECTION_KEY=acknowledgements and FORMAT_KEY=rfc1034identifier",
    "BACKUP_KEY=shop_db_backup_1771874789",
    "OPENAI_KEY=abcdef1234567890",
    "EMAIL_PAT = r'[a-z0-9]+@[a-z0-9.]+'",
]


@pytest.mark.parametrize(("form", "value"), CREDENTIALS, ids=range(len(CREDENTIALS)))
def test_a_credential_is_found_and_redacted(form, value):
    text = f"Use {form.format(value)} here"
    assert secrets.credential_in(text)
    assert secrets.redact(text).startswith("Use ")
    assert value[-8:] not in secrets.redact(text)


@pytest.mark.parametrize("text", ORDINARY, ids=range(len(ORDINARY)))
def test_ordinary_text_is_left_alone(text):
    assert secrets.credential_in(text) is None
    assert secrets.redact(text) == text


@pytest.mark.parametrize("alphabet", [BASE62, HEX, BASE62 + "+/", BASE62 + "!#%^&*"])
def test_nearly_every_random_password_is_found(alphabet):
    found = [secrets.credential_in(f"DB_PASSWORD={drawn(20, alphabet, seed)}") for seed in range(300)]
    assert found.count(None) <= 15


@pytest.mark.parametrize("name", ["OPENAI_KEY", "ACME_KEY"])
@pytest.mark.parametrize("alphabet", [BASE62, HEX, BASE62 + "+/", BASE62 + "-_"])
def test_nearly_every_random_key_is_found(name, alphabet):
    found = [secrets.credential_in(f"{name}={drawn(32, alphabet, seed)}") for seed in range(300)]
    assert found.count(None) <= 15
