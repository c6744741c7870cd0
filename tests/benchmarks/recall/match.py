"""Whether `match` tells an answer that holds the right note from one where that note is missing."""

import numpy as np
from django.conf import settings
from django.db import transaction
from django.test import override_settings

from memory.notes.actions import change_statuses
from memory.notes.models import NoteVersion
from memory.notes.recall import recall, rules
from memory.notes.rules import Action
from tests.benchmarks.recall.bench import owner_of
from tests.benchmarks.tables import table

# Split by whose runbooks they are, so that the two parts share no style and no note.
CALIBRATED_ON = ("gitlab",)


def _best(actor, query):
    """The first result's closeness and share of the wording, whether it is right and strong, and its lead."""
    best = recall(actor, query["text"], limit=1).results[0]
    right = best.version.external_id in query["relevant"]
    return best.closeness or 0, best.fit.share, right, best.match == "strong", best.fit.lead


def _answers(actor, queries, model):
    """Each query is asked twice: with its right notes, and with them taken out."""
    rows = []
    for query in queries:
        with override_settings(EMBEDDING_MODEL=model), transaction.atomic():
            rows.append(_best(actor, query))
            right = NoteVersion.objects.filter(team=actor.team, note__external_id__in=query["relevant"])
            change_statuses(actor, Action.DEPRECATE, {note.note_id: note.seen for note in right.active()})
            rows.append(_best(actor, query))
            transaction.set_rollback(True)
    return np.array(rows, float).T


def _quality(strong, right):
    """Precision, recall, and the share of answers with the right note removed that are called weak."""
    strong, right = strong.astype(bool), right.astype(bool)
    hits = (strong & right).sum()
    return hits / max(strong.sum(), 1), hits / right.sum(), 1 - strong[1::2].mean()


def _threshold(scores, right):
    """The one with the best F1."""

    def f1(threshold):
        precision, found, _ = _quality(scores >= threshold, right)
        return precision * found / (precision + found or 1)

    return max(np.arange(0, 2, 0.01), key=f1)


def calibration(bench):
    actor, rows = owner_of("runbooks"), []
    parts = [
        [one for one in bench.queries if (one["source"] in CALIBRATED_ON) == side] for side in (True, False)
    ]
    for name, model, shipped in (
        ("match", settings.EMBEDDING_MODEL, rules.STRONG),
        ("match, with no model", "/no/model", rules.STRONG_BY_WORDING),
    ):
        known, unseen = (_answers(actor, part, model) for part in parts)
        floor = _threshold(known[0] + known[1], known[2])
        lead = _threshold(np.where(known[0] + known[1] >= shipped, known[4], -1), known[2])
        print(f"{name}: calibration gives {floor:.2f} and a lead of {lead:.2f}.")
        print(f"In use: {shipped} and {rules.STRONG_LEAD}.")
        rows.append([f"{name}, calibration part", *_quality(known[3], known[2])])
        rows.append([f"{name}, held-out part", *_quality(unseen[3], unseen[2])])
        if known[0].any():
            bar = _threshold(known[0], known[2])
            rows.append(
                [f"closeness of {bar:.2f} or more, held-out part", *_quality(unseen[0] >= bar, unseen[2])]
            )
            rows.append(["every answer, held-out part", *_quality(np.ones_like(unseen[2]), unseen[2])])
    print(f"{len(parts[0])} alerts to calibrate on, and {len(parts[1])} held out.\n")
    table(
        ["First result called strong by", "Precision", "Recall", "Weak when the note is missing"],
        [[name, *(f"{value:.2f}" for value in values)] for name, *values in rows],
    )
