"""Single sign-on. allauth is installed even when it is off, so that every installation has one schema."""

import hashlib
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

from config.settings.core import INSTALLED_APPS, MIDDLEWARE
from config.settings.deployment import env, url
from config.settings.security import CONTENT_SECURITY_POLICY

INSTALLED_APPS += [
    "allauth",
    "allauth.account",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
]
MIDDLEWARE.append("allauth.account.middleware.AccountMiddleware")
ACCOUNT_ADAPTER = "config.signon.adapters.Accounts"
ACCOUNT_EMAIL_VERIFICATION = "none"
SOCIALACCOUNT_ADAPTER = "config.signon.adapters.Identities"

issuer = url("OPSLORE_OIDC_ISSUER", "https", "http").rstrip("/")
OIDC_NAME = (env.str("OPSLORE_OIDC_NAME", default="") or "single sign-on") if issuer else ""
OIDC_TEAM = env.str("OPSLORE_OIDC_TEAM", default="")
OIDC_TRUST_EMAIL = env.bool("OPSLORE_OIDC_TRUST_EMAIL", default=False)
# A subject means something only to its issuer, so links made under one never serve another.
OIDC_PROVIDER_ID = f"oidc-{hashlib.sha256(issuer.encode()).hexdigest()[:12]}"

if issuer:
    if not (client_id := env.str("OPSLORE_OIDC_CLIENT_ID", default="")):
        raise ImproperlyConfigured("OPSLORE_OIDC_ISSUER is set, so OPSLORE_OIDC_CLIENT_ID must be too.")
    application = {
        "provider_id": OIDC_PROVIDER_ID,
        "name": OIDC_NAME,
        "client_id": client_id,
        "secret": env.str("OPSLORE_OIDC_CLIENT_SECRET", default=""),
        "settings": {"server_url": issuer, "oauth_pkce_enabled": True},
    }
    SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [application]}}
    # Browsers apply this to the redirects that follow the sign-in form, and providers chain several hosts.
    CONTENT_SECURITY_POLICY["DIRECTIVES"]["form-action"] += ["https:", f"http://{urlsplit(issuer).netloc}"]
