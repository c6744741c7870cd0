"""The REST API and its OpenAPI description."""

import environ

env = environ.Env()

RATE_LIMIT = env.int("OPSLORE_RATE_LIMIT", default=12_000)
