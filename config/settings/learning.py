import environ

_env = environ.Env()

# How long chat turns, model traces and the raw results of uncited observations are kept.
RETENTION_DAYS = _env.int("OPSLORE_RETENTION_DAYS", default=90)
# After this long without a recall, or without helping, an Active note is listed for review.
STALE_NOTE_DAYS = _env.int("OPSLORE_STALE_NOTE_DAYS", default=90)
