"""Secrets that can be told only by the words around them: `password=…`, `Bearer …`, `user:…@host`."""

import re
from collections.abc import Iterator

from memory.screening.secrets.span import Secret

_PASSWORD = (
    r"pass(?:word|wd|phrase|wort|code|(?<=[_.-]pass))|pwd|contraseña|mot de passe|senha|kennwort|wachtwoord"
    r"|hasło|пароль|密码|密碼|口令|パスワード|비밀번호|كلمة المرور|סיסמה|पासवर्ड|κωδικός"
)
_KEY = (
    r"secret(?:[ _-]?key(?:_base)?)?|token|credentials?|authorization|auth|cookie|session_?id|signature"
    r"|[?&]sig"
    r"|(?:api|access|account|app|application|client|private|signing|encryption|license|master|routing"
    r"|integration|service|subscription|auth)[ _-]?key(?:-data)?|токен|ключ|секрет|令牌|密钥|トークン|토큰"
)
_NAME = re.compile(rf"(?P<password>{_PASSWORD})|{_KEY}")
_NAME_AT_END = re.compile(rf"(?:{_NAME.pattern})$")
_VALUE = re.compile(
    r"""
    (?:\\?["'`\]]|\*\*)?
    (?: [ \t]{0,20}(?P<assigned>:=|=>|=(?!=)|%3[dD]|>(?=[^<\s]{1,200}</))
      | [ \t]{0,20}(?P<colon>[:：|]|,?\s{1,40}"?value"?:)(?:\*\*(?=\s))?
      | (?:[ ](?:for|of|on|to|для|от)(?:[ ][\w.'-]{1,40}){1,3}?)?
        (?::|[ ](?:is|was|ist|es|est|é|—|(?:(?:is|was)[ ])?(?:set|changed|reset)[ ]to)(?:[ ]now)?:?(?=[ ]))
      | [ ]?[是为は는은]:?
      | (?=[ ])
    )
    [ \t]{0,20}
    (?:(?i:bearer|basic|token|apikey|splunk|genie[k]ey)[ ](?:token=)?)?
    (?: \\?(?P<quote>["'`])(?P<quoted>[^\n]{1,500}?)\\?(?P=quote)
      | ["'`“‘«「]?(?P<bare>[^\s"'`<>\\“”‘’«»\u3000-\u30ff\u4e00-\u9fff\uac00-\ud7af\uff00-\uffef]{1,500})
    )""",
    re.VERBOSE,
)
_REST_OF_VALUE = re.compile(r"[^\s\"'`<>\\]*")
_NEXT_PARAMETER = re.compile(r"[&;,][\w-]{1,40}=")
_END_OF_ENTRY = re.compile(r"[ \t]{0,20}(?:$|[\r\n|#])")
_POSITIONAL = (
    ("password in a URL", re.compile(r"://[^\s:/@]{0,100}:([^\s/]{1,200})@(?=[\w\[])")),
    (
        "password",
        re.compile(r"curl [^\n]{0,200}?(?<= )(?:-u ?|--user[ =])['\"]?[^\s:]{1,100}:([^\s'\"]{3,200})"),
    ),
    ("password", re.compile(r"mysql\w{0,5} [^\n]{0,200}?(?<= )-p['\"]?([^\s'\"]{4,200})")),
    ("password", re.compile(r"redis-cli [^\n]{0,200}?(?<= )-a ['\"]?([^\s'\"]{4,200})")),
    ("password", re.compile(r"(?:sshpass|docker login)[^\n]{0,200}? -p ?['\"]?([^\s'\"]{4,200})")),
    ("password", re.compile(r"identified by '([^'\n]{1,200})'")),
    ("password", re.compile(r"requirepass ['\"]?((?=\S{0,40}\d)[^\s'\"]{6,200})")),
    ("bearer token", re.compile(r"bearer ((?=[\w.~+/-]{0,60}\d)[\w.~+/-]{16,}=*)", re.ASCII)),
    ("password", re.compile(r"authorization[\"']?[:=] ?[\"']?basic ([a-z0-9+/]{8,}=*)")),
)
# What stands in for a secret, or says where one is kept.
_STAND_IN = re.compile(
    r"""\[redacted|[$%][({]|\$[A-Za-z_]+$|\{\{|\{\w*\}?$|<|%s$|[*xX•.…_-]+$|[/~]\w*/|\.\.?/|\w+://|arn:|vault:
    |os\.environ|process\.env|[\w.]+[(\[]|(?i:your|my|example|some)[_-]\D+$|[A-Z]+(?:_[A-Z]+)+$
    |(?i:true|false|null|none|nil|yes|no|empty|unset|redacted|hidden|masked|required|optional|missing|expired
        |invalid|incorrect|wrong|rotated|changed|rejected|unknown|string|password|secret|token|enabled|disabled
        |base64|sha-?\d+|md5|utf-?8|oauth2?|[hr]s256|argon2\w*|pbkdf2|scram-sha-256|k8s|1password)$""",
    re.VERBOSE,
)
_PARTS = re.compile(r"[-_./:=]")
_WORD = re.compile(r"[^\W\d]{0,30}\d{0,4}|\d{1,4}[a-z]{1,3}|k8s|[a-z]\d[a-z]{1,6}")


def named_secrets(text: str) -> Iterator[Secret]:
    # Matching small letters is several times quicker than ignoring case. Only İ changes length.
    lowered = text.replace("İ", "I").lower()
    position = 0
    while name := _NAME.search(lowered, position):
        secret = _value_after(text, name)
        position = secret.end if secret else name.end()
        if secret:
            yield secret
    for kind, pattern in _POSITIONAL:
        for match in pattern.finditer(lowered):
            if not _STAND_IN.match(text[match.start(1) : match.end(1)]):
                yield Secret(*match.span(1), kind)


def is_secret_entry(key: str, value: str) -> bool:
    """Whether a mapping's value is a secret, going by its key."""
    name = _NAME_AT_END.search(key[-40:].lower())
    if not name or _STAND_IN.match(value):
        return False
    return bool(value) if name["password"] else _is_key(value.rpartition(" ")[2], assigned=True)


def _value_after(text: str, name: re.Match[str]) -> Secret | None:
    match = _VALUE.match(text, name.end())
    if not match:
        return None
    start, end = match.span("quoted" if match["quote"] else "bare")
    value = text[start:end]
    if not match["quote"]:
        value = _NEXT_PARAMETER.split(value, maxsplit=1)[0].rstrip(".,;:)]}")
    if len(value) < 4 or _STAND_IN.match(value):
        return None
    is_entry = match["colon"] and (match["quote"] or _END_OF_ENTRY.match(text, start + len(value)))
    is_option = text.endswith("--", 0, name.start()) and not value.startswith("-")
    assigned = bool(match["assigned"] or is_entry)
    if name["password"]:
        is_sql = match["quote"] == "'" and text.startswith("PASSWORD", name.start())
        kind, found = "password", assigned or is_option or is_sql or _is_password(value)
    else:
        kind, found = "key or token", _is_key(value, assigned=assigned)
    if not found:
        return None
    end = start + len(value)
    if len(value) >= 490 and (rest := _REST_OF_VALUE.match(text, end)):
        end = rest.end()
    return Secret(start, end, kind)


def _is_password(value: str) -> bool:
    """In a sentence, "the password is rotated nightly" gives none away and "the password is hunter2" does."""
    if len(value) < 6 or " " in value or not any(c.isalpha() for c in value):
        return False
    if re.search(r"[!@#$%^&*+]", value.strip("*").removesuffix("!")):
        return True
    parts = _PARTS.split(value)
    is_name = len(parts) > 1 and value.islower() and all(map(_WORD.fullmatch, parts))
    return any(c.isdigit() for c in value) and not is_name


def _is_key(value: str, *, assigned: bool) -> bool:
    """After "secret" or "token" usually comes a name, such as `checkout-tls-v2`, and that is no secret."""
    if len(value) < (8 if assigned else 16) or " " in value or not value.isascii():
        return False
    if len(value) > 200 or not any(c.isalpha() for c in value):
        return len(value) > 200
    if not any(c.isdigit() for c in value):
        return len(value) >= 16 and sum(c.isupper() for c in value) > len(value) / 3 and not value.isupper()
    parts = _PARTS.split(value)
    odd = [part for part in parts if not _WORD.fullmatch(part)]
    # Kubernetes ends generated names with five random characters.
    return sum(map(len, odd)) > 5 or (assigned and len(parts) == 1)
