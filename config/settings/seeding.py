"""Learning from past incidents."""

import environ

SEED_MAX_AGE_DAYS = environ.Env().int("OPSLORE_SEED_MAX_AGE_DAYS", default=365)
