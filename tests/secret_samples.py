"""Made-up secrets of many kinds, assembled at run time so that no scanner finds one in the repository."""

import base64
import random
import string
from typing import NamedTuple

_random = random.Random(7)


class Sample(NamedTuple):
    kind: str
    text: str
    value: str


def _any(length, alphabet=string.ascii_letters + string.digits):
    return "".join(_random.choices(alphabet, k=length))


def _hex(length):
    return _any(length, "0123456789abcdef")


def _upper(length):
    return _any(length, string.ascii_uppercase + "234567")


def _pem(label):
    return "-----BEGIN " + label + "-----\n{}\n" + _any(64) + "\n-----END " + label + "-----"


SAMPLES = [
    Sample(kind, template.replace("{}", value), value)
    for kind, template, value in [
        ("aws id", "AKIA{}", _upper(16)),
        ("aws secret", "aws_secret_access_key = {}", _any(40)),
        ("github", "ghp_{}", _any(36)),
        ("github fine-grained", "github_pat_{}", _any(22) + "_" + _any(59)),
        ("gitlab", "glpat-{}", _any(20)),
        ("slack", "xoxb-{}", "1234567890-1234567890123-" + _any(24)),
        ("slack webhook", "https://hooks.slack.com/services/T{}", f"{_upper(8)}/B{_upper(8)}/{_any(24)}"),
        ("discord webhook", "https://discord.com/api/webhooks/123456789012345678/{}", _any(68)),
        ("discord bot", "M{}", f"{_any(23)}.{_any(6)}.7{_any(26)}"),
        ("telegram", "123456789:{}", "AA" + _any(33)),
        ("stripe", "sk_live_{}", _any(24)),
        ("stripe webhook", "whsec_{}", _any(32)),
        ("square", "sq0csp-{}", _any(43)),
        ("shopify", "shpat_{}", _hex(32)),
        ("anthropic", "sk-ant-api03-{}", _any(80)),
        ("openai", "sk-proj-{}", _any(48)),
        ("hugging face", "hf_{}", _any(34)),
        ("google key", "AIza{}", _any(35)),
        ("google oauth", "ya29.{}", _any(60)),
        ("azure storage", "AccountName=logs;AccountKey={}==;EndpointSuffix=x", _any(86)),
        ("azure signature", "https://logs.example.com/a?sv=2024&sig={}%3D", _any(43)),
        ("digitalocean", "dop_v1_{}", _hex(64)),
        ("sendgrid", "SG.{}", f"{_any(22)}.{_any(43)}"),
        ("mailchimp", "{}-us12", _hex(32)),
        ("twilio", "SK{}", _hex(32)),
        ("npm", "npm_{}", _any(36)),
        ("pypi", "pypi-AgE{}", _any(80)),
        ("docker", "dckr_pat_{}", _any(27)),
        ("vault", "hvs.{}", _any(40)),
        ("grafana", "glsa_{}", f"{_any(32)}_{_hex(8)}"),
        ("new relic", "NRAK-{}", _upper(27)),
        ("databricks", "dapi{}", _hex(32)),
        ("datadog", "DD_API_KEY={}", _hex(32)),
        ("pagerduty", "Authorization: Token token={}", "u+" + _any(18)),
        ("uuid as a key", "api_key: {}", "-".join(_hex(n) for n in (8, 4, 4, 4, 12))),
        ("jwt", "eyJ{}", f"{_any(17)}.eyJ{_any(30)}.{_any(43)}"),
        ("rsa key", _pem("RSA PRIVATE" + " KEY"), _any(64)),
        ("openssh key", _pem("OPENSSH PRIVATE" + " KEY"), _any(70)),
        ("bearer", "Authorization: Bearer {}", _hex(32)),
        ("basic", "Authorization: Basic {}", base64.b64encode(b"ops:" + _any(9).encode()).decode()),
        ("database url", "postgres://app:{}@db.example.com:5432/shop", _any(10)),
        ("redis url", "redis://:{}@cache:6379/0", _any(12)),
        ("environment", "DB_PASSWORD={}", "plum" + "tree"),
        ("json", '{"password": "{}"}', "plum tree " + "seven"),
        ("escaped json", r"{\"client_secret\":\"{}\"}", _any(20) + "4"),
        ("xml", "<password>{}</password>", _any(9)),
        ("option", "psql --password {} --host db", "plum" + "tree"),
        ("mysql", "mysql -u root -p{} shop", _any(10)),
        ("curl", "curl -u admin:{} https://example.com", _any(10)),
        ("sql", "ALTER USER app WITH PASSWORD '{}'", "plum" + "tree"),
        ("sentence", "the password for the replica is {}", "plum" + "tree42"),
        ("markdown", "**Password:** `{}`", "Plum" + "&Tree"),
        ("russian", "пароль: {}", "слива" + "2024"),
        ("chinese", "密码是{}", "Plum" + "tree42"),
        ("japanese", "パスワード：{}", "Plum" + "tree42"),
        ("bcrypt", "$2b$12${}", _any(53)),
        ("unnamed", "{}", _any(48)),
    ]
]

SURROUNDINGS = [
    "{}",
    "The export signs in with {} and then holds every connection.",
    "(see {}), which fails",
    "level=error msg=refused {} attempt=3",
    "```\n{}\n```",
    "Сервис использует {} для входа.",
    "结账服务使用{}连接数据库。",
    "يستخدم {} للدخول",
]
