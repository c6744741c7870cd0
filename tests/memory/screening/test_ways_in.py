"""Every kind of secret, through every door of the API, reaches no table, log or model."""

import logging

from django.db import connection

from memory.incidents.models import Document
from memory.learning.findings import learn_now
from memory.learning.seeding import tasks
from memory.notes.transfer.importing import import_notes
from memory.notes.transfer.reading import Row
from memory.runs.models import Run
from tests.factories import Api, make_agent, make_note
from tests.investigations.intake import payloads
from tests.memory.learning.runs import body
from tests.secret_samples import SAMPLES, SURROUNDINGS


def everything_stored():
    tables = connection.introspection.table_names()
    with connection.cursor() as cursor:
        cursor.execute(" UNION ALL ".join(f'SELECT row::text FROM "{table}" row' for table in tables))
        return "\n".join(text for (text,) in cursor)


def test_no_secret_gets_in(team, owner, model_server, caplog):
    caplog.set_level(logging.INFO)
    model_server.always({"notes": []})
    person, agent = (
        Api(owner, "read", "report", "review", "personal"),
        Api(make_agent(team), "read", "report"),
    )
    note = make_note(team, status="active")
    seen = {"version": 1, "seen_status": "active"}
    for number, sample in enumerate(SAMPLES):
        text = SURROUNDINGS[number % len(SURROUNDINGS)].format(sample.text)
        refused = [
            person.post(f"notes/{note.note_id}/versions/", seen | {"knowledge": text}),
            person.post("me/memories/", {"name": "key", "type": "user", "description": "Key", "body": text}),
        ]
        proposal = {"title": "The export holds the pool", "knowledge": text, "cites": ["o1"]}
        findings = {"finding": text, "observations": [{"id": "o1", "source": "loki", "text": text}]}
        taken = [
            person.post(f"notes/{note.note_id}/flag/", {"reason": text}),
            person.put(
                f"incidents/I-{number}/",
                {"title": text[:400], "retrospective": {"text": text, "published": True}},
            ),
            person.post("me/turns/", {"session": "s", "turns": [{"role": "user", "text": text}]}),
            agent.post("recall/", {"text": text, "run": f"recall-{number}"}),
            agent.post("findings/", body(**findings, proposals=[proposal])),
            agent.post("projects/default/tasks/", {"title": "Work", "work": text}),
            agent.post("webhooks/deploy/", {"service": "cart", "summary": text}),
            agent.post(
                "webhooks/alertmanager/",
                payloads.group(payloads.alert(fingerprint=str(number), annotations={"summary": text})),
            ),
        ]
        assert {reply.status_code for reply in refused} == {400}, sample.kind
        assert [reply.request["PATH_INFO"] for reply in taken if reply.status_code >= 300] == [], sample.kind
        [outcome] = import_notes(owner, [Row(1, {"title": "Key", "knowledge": text})], source="file")
        assert outcome.result == "bad"
    for run in Run.objects.all():
        learn_now(run)
    for document in Document.objects.all():
        tasks.seed_document(document.pk)

    assert len(SAMPLES) >= 30 <= len(model_server.requests)
    everywhere = "\n".join(
        [everything_stored(), caplog.text, *(request.text for request in model_server.requests)]
    )
    assert [sample.kind for sample in SAMPLES if sample.value in everywhere] == []
