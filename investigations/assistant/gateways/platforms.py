"""Each module has OPTIONS and `send(config, incoming, text, private)`; one with a webhook, `receive` too."""

from types import ModuleType

from investigations.assistant.gateways import buzz, discord, slack, telegram

PLATFORMS: dict[str, ModuleType] = {"slack": slack, "discord": discord, "telegram": telegram, "buzz": buzz}
