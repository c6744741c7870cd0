import environ

_env = environ.Env()

MEMORY_DISABLED = _env.bool("OPSLORE_MEMORY_DISABLED", default=False)
MEMORY_AUTOEXTRACT_DISABLED = _env.bool("OPSLORE_MEMORY_AUTOEXTRACT_DISABLED", default=False)
MEMORY_GATEWAY_ENABLED = _env.bool("OPSLORE_MEMORY_GATEWAY_ENABLED", default=False)
MEMORY_DIR = _env.str("OPSLORE_MEMORY_DIR", default="")

KNOWLEDGE_DISABLED = _env.bool("OPSLORE_KNOWLEDGE_DISABLED", default=False)
KNOWLEDGE_SCAN_MESSAGES = _env.bool("OPSLORE_KNOWLEDGE_SCAN_MESSAGES", default=True)
KNOWLEDGE_DIR = _env.str("OPSLORE_KNOWLEDGE_DIR", default="")

# For a proxy, GovSlack, or a self-hosted Telegram Bot API server.
GATEWAY_APIS = {
    "slack": _env.str("OPSLORE_SLACK_API_URL", default="") or "https://slack.com/api/",
    "discord": _env.str("OPSLORE_DISCORD_API_URL", default="") or "https://discord.com/api/v10",
    "telegram": _env.str("OPSLORE_TELEGRAM_API_URL", default="") or "https://api.telegram.org",
}
