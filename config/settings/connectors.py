"""Connectors and notifications."""

import environ

_env = environ.Env()

# How code in memory/, which cannot import a connector, gets a team's Slack client.
SLACK_CLIENT = "investigations.connectors.registry.slack_client"

# The hour, in UTC, from which each day's digest of Needs you is sent.
DIGEST_HOUR = _env.int("OPSLORE_DIGEST_HOUR", default=8)
