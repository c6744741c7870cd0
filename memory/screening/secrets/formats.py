"""Secrets that can be told by their own shape, whatever surrounds them."""

import re
from collections.abc import Iterator
from itertools import pairwise

from memory.screening.secrets.span import Secret

# A pattern that can fail after a long stretch is bounded, or cannot start again inside that stretch,
# so that the time stays linear in the text.
_ISSUED = {
    "AWS access key": r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}(?![A-Z0-9])",
    "GitHub token": r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{22,}",
    "GitLab token": r"gl(?:pat|dt|ft|soat|rt|cbt|imt|ptt|agent|oas)-[\w-]{20,}(?:\.\w{2}\.\w{9})?",
    "Slack token": r"(?:xox[abeprsc]|xoxe\.xox[bp]|xapp)-\d[A-Za-z0-9-]{10,}",
    "Slack webhook": r"hooks\.slack\.com/(?:services|workflows|triggers)/T[A-Za-z0-9/]{20,}",
    "Discord webhook": r"discord(?:app)?\.com/api/webhooks/\d{8,22}/[\w-]{30,}",
    "Discord bot token": r"[MNO][\w-]{23,27}\.[\w-]{6}\.(?=[\w-]{0,40}\d)[\w-]{27,}",
    "Telegram bot token": r"(?:bot)?\d{8,10}:(?=[\w-]{0,34}[A-Z])[\w-]{35}(?![\w-])",
    "Stripe key": r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}",
    "Square token": r"sq0(?:atp|csp)-[\w-]{22,}",
    "Shopify token": r"shp(?:at|ca|pa|ss)_[a-fA-F0-9]{32}",
    "Anthropic key": r"sk-ant-[\w-]{20,}",
    "OpenAI key": r"sk-(?:proj|svcacct|admin|or)-[\w-]{20,}|sk-[A-Za-z0-9]{20,}",
    "Hugging Face token": r"hf_[A-Za-z0-9]{30,}",
    "Google API key": r"AIza[\w-]{30,}",
    "Google OAuth secret": r"ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}",
    "Azure client secret": r"[\w~.]{3}\dQ~[\w~.-]{31,34}",
    "DigitalOcean token": r"do[por]_v1_[a-f0-9]{64}",
    "SendGrid key": r"SG\.[\w-]{16,32}\.[\w-]{16,}",
    "Mailchimp key": r"[0-9a-f]{32}-us\d{1,2}(?![\w-])",
    "Mailgun key": r"key-[0-9a-f]{32}(?!\w)",
    "Twilio key": r"SK[0-9a-f]{32}(?!\w)",
    "npm token": r"npm_[A-Za-z0-9]{30,}",
    "PyPI token": r"pypi-AgE[\w-]{30,}",
    "RubyGems key": r"rubygems_[a-f0-9]{48}",
    "Docker Hub token": r"dckr_[po]at_[\w-]{20,}",
    "Vault token": r"hv[sbr]\.[\w-]{24,}",
    "Terraform Cloud token": r"[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{40,}",
    "Doppler token": r"dp\.(?:pt|st|sa|ct)\.[\w.-]{40,}",
    "Grafana token": r"gl(?:sa|c)_[\w+/=]{32,}",
    "New Relic key": r"NR(?:AK|II|JS)-[A-Za-z0-9_-]{19,}",
    "Sentry token": r"sntry[su]_[\w+/=]{40,}",
    "Databricks token": r"dapi[a-f0-9]{32}",
    "Atlassian token": r"ATATT3[\w=-]{40,}",
    "Linear key": r"lin_api_[A-Za-z0-9]{32,}",
    "Postman key": r"PMAK-[a-f0-9]{24}-[a-f0-9]{34}",
    "Tailscale key": r"tskey-[a-z]{3,8}-[A-Za-z0-9-]{20,}",
    "age key": r"AGE-SECRET-KEY-1[A-Z0-9]{50,}",
    "Nostr key": r"nsec1[a-z0-9]{58}",
    "Opslore token": r"opslore_(?=[\w-]{0,40}[A-Z])[\w-]{32,}",
    "JSON Web Token": r"(?<![_-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*",
}
_KINDS = list(_ISSUED)
_ANY_ISSUED = re.compile(
    # An escape such as \n or %3D may stand directly before a token.
    r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))(?:"
    + "|".join(f"({pattern})" for pattern in _ISSUED.values())
    + ")",
    re.ASCII,
)
_LONG_RUN = re.compile(r"[\w+/=.:~%-]{20,}", re.ASCII)
_BASE64 = re.compile(r"[\w+/-]{32,}={0,2}", re.ASCII)
_PUBLIC_VALUE = re.compile(r"(?i)(?:sha-?\d+|md5|h1|base64|ssh-\w+|nistp\d+)[:=, -]$")
_PRIVATE_KEY = re.compile(
    r"-{4,5} ?BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
    # The body may be cut off, quoted, or escaped inside JSON.
    r"(?:(?:[\s>]|\\[nr])*+(?:(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,80}|[A-Za-z0-9+/=]{16,}))*+"
    r"(?:(?:[\s>A-Za-z0-9+/=]|\\[nr]){0,200}+-{4,5} ?END [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)? ?-{4,5})?"
)
_PUTTY_KEY = re.compile(r"Private-Lines: \d+(?:\s+[A-Za-z0-9+/=]{16,})+")
_PASSWORD_HASH = re.compile(r"\$(?:2[aby]\$\d\d|argon2(?:id|i|d)|[56y]|apr1)\$[\w./+=,$]{20,}", re.ASCII)


def shaped_secrets(text: str) -> Iterator[Secret]:
    for kind, pattern in (
        ("private key", _PRIVATE_KEY),
        ("private key", _PUTTY_KEY),
        ("password hash", _PASSWORD_HASH),
    ):
        for match in pattern.finditer(text):
            yield Secret(*match.span(), kind)
    for run in _LONG_RUN.finditer(text):
        for match in _ANY_ISSUED.finditer(text, *run.span()):
            yield Secret(*match.span(), _KINDS[(match.lastindex or 1) - 1])
        # Links to documents and dashboards are full of random ids. A secret in a link has a name.
        if "://" not in run[0]:
            for match in _BASE64.finditer(text, *run.span()):
                before = text[max(0, match.start() - 20) : match.start()]
                if _is_random(match[0]) and not _is_public(before, match[0]):
                    yield Secret(*match.span(), "credential-shaped value")


def _is_public(before: str, value: str) -> bool:
    return bool(_PUBLIC_VALUE.search(before)) or value.startswith(("sha256-", "sha384-", "sha512-"))


def _is_random(value: str) -> bool:
    """Random base64 changes between capitals, small letters and digits at six steps in ten.

    Names in camel case do so at three, and hashes, UUIDs and pod names have only one case.
    """
    classes = [0 if c.isdigit() else 1 if c.islower() else 2 for c in value[:200] if c.isalnum()]
    if len(classes) < 28 or min(classes.count(1), classes.count(2)) < len(classes) / 5:
        return False
    changes = sum(a != b for a, b in pairwise(classes)) / len(classes)
    return changes >= (0.42 if 0 in classes else 0.55)
