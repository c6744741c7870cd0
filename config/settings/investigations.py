"""What an investigation may spend, and how many run at once. docs/investigations.md explains each."""

import environ

_env = environ.Env()

INVESTIGATION_BUDGET = {
    "tool_calls": _env.int("OPSLORE_STAGE_TOOL_CALLS", default=30),
    "model_turns": _env.int("OPSLORE_STAGE_MODEL_TURNS", default=12),
    "model_tokens": _env.int("OPSLORE_RUN_MODEL_TOKENS", default=400_000),
    "triage_rounds": _env.int("OPSLORE_TRIAGE_ROUNDS", default=3),
    "fresh_rounds": _env.int("OPSLORE_FRESH_ROUNDS", default=2),
    "review_rounds": _env.int("OPSLORE_REVIEW_ROUNDS", default=2),
    "lines_at_once": _env.int("OPSLORE_LINES_AT_ONCE", default=4),
    "seconds": _env.float("OPSLORE_RUN_SECONDS", default=600),
}
INVESTIGATION_MINUTES_BEFORE = _env.float("OPSLORE_WINDOW_MINUTES_BEFORE", default=30)
INVESTIGATION_MINUTES_AFTER = _env.float("OPSLORE_WINDOW_MINUTES_AFTER", default=15)
# Below a worker's three threads for investigations, so that one team cannot take them all.
INVESTIGATIONS_A_TEAM = _env.int("OPSLORE_TEAM_RUNS", default=2)
INVESTIGATION_LEASE_SECONDS = _env.float("OPSLORE_RUN_LEASE_SECONDS", default=30)
