"""Each way in which a note has misquoted its document, in many wordings."""

from pathlib import Path

import pytest

from memory.incidents.rendering import render
from memory.incidents.rendering.files import find_documents
from memory.learning.seeding import extractor

DOCUMENTS = Path(__file__).parent / "documents"
CAUSE = "The nightly export held every database connection, so checkout requests timed out."
THEORY = "The Redis cache evicted keys, which caused checkout to time out."


def read(path):
    [file] = find_documents(path)
    return render(file.markdown)


def everything(notes):
    return " ".join(
        text for note in notes for text in (note.title, note.knowledge, *(fix["text"] for fix in note.fixes))
    )


def postmortem(text):
    return extractor.from_postmortem(render(f"# Checkout outage\n\n{text}\n"))


STRUCK_HTML = [
    *(f"<p><{tag}>%s</{tag}></p>" for tag in ("s", "del", "strike", "S")),
    '<p><span style="text-decoration:line-through">%s</span></p>',
    '<p><span style="TEXT-DECORATION: LINE-THROUGH">%s</span></p>',
    '<p><span style="text-decoration-line: line-through">%s</span></p>',
    '<p><span style="color: red; text-decoration: underline line-through red;">%s</span></p>',
    '<p style="text-decoration: line-through">%s</p>',
    '<div style="text-decoration: line-through"><p>%s</p><p>It was the Redis cache.</p></div>',
    '<ul><li style="text-decoration: line-through">%s</li></ul>',
    "<ul><li><del>%s</del></li></ul>",
    "<p><s><b>%s</b></s></p>",
    "<p><b><s>%s</s></b></p>",
    "<p><s> %s </s></p>",
    "<del><p>%s</p><p>Redis was full.</p></del>",
    "<table><tr><td><s>%s</s></td></tr></table>",
    '<style>.c3{text-decoration:line-through}</style><p><span class="c1 c3">%s</span></p>',
    '<style>.a, p.gone { color: grey; text-decoration: line-through }</style><p class="gone">%s</p>',
]
STRUCK_MARKDOWN = [
    "~~%s~~",
    "- ~~%s~~",
    "**~~%s~~**",
    "~~**%s**~~",
    "> ~~%s~~",
    "<del>%s</del>",
    "<s>%s</s>",
    '<span style="text-decoration: line-through">%s</span>',
    "~~%s\nRedis was full.~~",
    "~~ %s ~~",
    "~~ %s Redis was full, so it dropped the sessions. We restarted it. ~~",
]


@pytest.mark.parametrize("struck", [*STRUCK_HTML, *STRUCK_MARKDOWN])
def test_struck_out_text_is_in_no_note(struck, tmp_path):
    if struck in STRUCK_HTML:
        name, text = "a.html", f"<h1>Checkout outage</h1><h2>Root cause</h2>{struck % THEORY}<p>{CAUSE}</p>"
    else:
        name, text = "a.md", f"# Checkout outage\n\n## Root cause\n\n{struck % THEORY}\n\n{CAUSE}\n"
    (tmp_path / name).write_text(text)
    notes = extractor.from_postmortem(read(tmp_path / name))
    assert [note.knowledge for note in notes] == [CAUSE]
    assert "Redis" not in everything(notes)


def test_the_struck_out_theory_of_an_export_is_not_the_title():
    [note] = extractor.from_postmortem(read(DOCUMENTS / "struck-out.html"))
    assert (note.title, note.knowledge) == (CAUSE.rstrip("."), CAUSE)


@pytest.mark.parametrize(
    "words",
    [
        "Builder v. 2.0 tasks",
        "Builder v2.0.1 tasks",
        "Builder ver. 3 tasks",
        "Builder rev. 12 tasks",
        "build no. 4711",
        "approx. 300 tasks",
        "ca. 300 tasks",
        "max. 300 tasks",
        "some tasks, e.g. Helm tasks",
        "the new tasks, i.e. Helm tasks",
        "Helm vs. Kustomize tasks",
        "tasks, scripts, etc. on the agents",
        "all tasks incl. Helm",
        "the U.S. East region",
        "Node.js tasks",
        ".NET 8 tasks",
        "the .env file",
        "values.prod.yaml",
        "java.io.File paths",
        "tasks on 10.0.3.17",
        "tasks over 1.5 GB",
        "the St. Louis site",
        "the step in Fig. 2",
        "tasks named 'Done!' or 'Ready?' by their authors",
    ],
)
def test_a_full_stop_within_a_sentence_does_not_end_the_note(words):
    sentence = f"The release failed because the old pipeline could not substitute variables in {words}."
    assert [note.knowledge for note in postmortem(f"## Root cause\n\n{sentence}")] == [sentence]


def test_a_version_number_stays_in_its_sentence():
    [note] = extractor.from_postmortem(read(DOCUMENTS / "version-number.md"))
    assert note.knowledge.endswith("in Builder v. 2.0 tasks.")


@pytest.mark.parametrize(
    "aside",
    [
        f"{THEORY} This turned out to be wrong.",
        f"{THEORY} That theory was later ruled out.",
        f"{THEORY} This was a red herring.",
        f"{THEORY} We were wrong.",
        f"{THEORY} However, the cache was not the cause.",
        f"{THEORY} That explanation did not hold up.",
        f"{THEORY} (Update: this was disproved.)",
        "We first thought that the Redis cache had evicted keys, which caused checkout to time out.",
        "Initially we suspected Redis, because its memory was full.",
        "At first it looked as if Redis was evicting keys and causing the timeouts.",
        "Our working theory was that Redis evicted keys, so checkout timed out.",
        "The first hypothesis was a Redis failover, which would have caused the same timeouts.",
        "The timeouts were wrongly attributed to Redis evicting keys.",
        "Responders assumed that Redis was overloaded. It was evicting keys, which slowed checkout.",
        "The timeouts were not caused by Redis evicting keys.",
        "Redis evictions had nothing to do with the timeouts.",
        "We found no evidence that Redis evictions caused the timeouts.",
        "Although Redis evicted keys at the same time, this was a coincidence.",
        "Contrary to early reports, Redis did not cause the timeouts.",
        "It was believed that a Redis failover caused the timeouts, but the logs show none.",
        f"We ruled out:\n\n- {THEORY}",
        f"### Ruled out\n\n{THEORY}\n\n### The real cause",
        f"### Hypotheses we rejected\n\n- {THEORY}\n\n### The real cause",
        f"**Red herring:** {THEORY}",
        f"- {THEORY}\n  - Not the case, it had room.",
        f"{THEORY} Nope, it had room.",
        f"{THEORY}\n\n## Correction\n\nThe analysis above is incorrect.",
        f"### Not causes\n\n{THEORY}\n\n## Root cause",
        f"### Eviction (no longer applies)\n\n{THEORY}\n\n## Root cause",
        f"## Things we checked\n\n- {THEORY}\n\n## Root cause",
        "People often blame Redis for causing the timeouts. It has never been that.",
    ],
)
def test_a_theory_that_was_ruled_out_is_in_no_note(aside):
    said = everything(postmortem(f"## Root cause\n\n{aside}\n\n{CAUSE}"))
    assert (CAUSE in said, "Redis" in said) == (True, False), said


@pytest.mark.parametrize(
    "prompt",
    [
        "*Describe what caused the failure and why it led to an outage.*",
        "_What failed, and why did it cause the outage?_",
        "*Note the final root cause and what has to change*",
        "Explain why the service failed, because others will need to know.",
        "Please summarise the fault that caused the outage.",
        "[Insert the root cause here, such as a full disk that caused writes to fail]",
        "<what caused the service to fail>",
        "{{ root cause of the outage }}",
        "(Say which component failed and what that caused.)",
        "e.g. The disk filled up, which caused writes to fail.",
        "Example: A bad deploy exhausted the pool, so requests timed out.",
        "For example: the certificate expired, so clients refused to connect.",
        "TODO: fill in why the database failed",
        "TBD, because the investigation is still open.",
        "<!-- The disk filled up, which caused writes to fail. -->",
        "> Describe the chain of events that caused the failure.",
        "This section should explain what caused the service to fail.",
        "Use the five whys to find out what caused the failure.",
        "Identify the change that caused the outage and link to it.",
        "What caused the service to fail? Why was it not caught?",
        "The outage was caused by [ROOT CAUSE], which made [SERVICE NAME] fail.",
        "### Example\n\nA bug in the pool leaked connections, which caused requests to fail.\n\n### Ours",
    ],
)
def test_a_templates_prompt_is_in_no_note(prompt):
    assert postmortem(f"## Root cause\n\n{prompt}") == []
    assert [note.knowledge for note in postmortem(f"## Root cause\n\n{prompt}\n\n{CAUSE}")] == [CAUSE]


def test_a_runbook_gives_a_note_for_each_cause_with_what_it_refers_to():
    relay, poison = extractor.from_runbook(read(DOCUMENTS / "EmailQueueBacklog.md"))
    assert relay.title == "The SMTP relay throttles mailer at 40 messages a minute"
    assert poison.title.startswith("A poison message is probably blocking the consumer")
    assert poison.knowledge.index("Look for 421") < poison.knowledge.index("If there are none")
    assert (relay.alerts, relay.services) == (("EmailQueueBacklog",), ("mailer",))
    assert [fix["text"] for fix in relay.fixes] == [
        "Switch to the backup relay: kubectl set env deploy/mailer RELAY=backup",
        "Do NOT scale mailer up; it makes the throttling worse.",
    ]
    assert "backup relay" not in everything([poison]) + relay.knowledge


ONE, TWO = "the SMTP relay throttles the mailer", "a poison message blocks the consumer"
One, Two = "The SMTP relay throttles the mailer", "A poison message blocks the consumer"
LOOK = "Look for 421 in the mailer's logs."


@pytest.mark.parametrize(
    "diagnosis",
    [
        f"## Diagnosis\n\nThe usual cause is that {ONE}. {LOOK}\n\nIf there are none, {TWO}.",
        f"## Diagnosis\n\nThis usually happens when {ONE}. It can also happen when {TWO}.",
        f"## Diagnosis\n\nMost often {ONE}. Less often, {TWO}.",
        f"## Diagnosis\n\nUsually {ONE}. {LOOK} Otherwise {TWO}.",
        f"## Diagnosis\n\nThe queue grows because {ONE}.\n\nAnother cause is that {TWO}.",
        f"## Troubleshooting\n\n{LOOK} If you find any, {ONE}. If not, {TWO}.",
        f"## Troubleshooting\n\n1. If the logs show 421, {ONE}.\n2. If one id repeats in the logs, {TWO}.",
        f"## Investigation\n\nThe backlog is typically due to the fact that {ONE}. Sometimes {TWO}.",
        f"## Triage\n\nOne possibility is that {ONE}.\n\nAlternatively, {TWO}.",
        f"## Diagnosis\n\nCommon causes:\n\n- {One}\n- {Two}",
        f"## Diagnosis\n\nThis can happen when:\n\n* {ONE}\n* {TWO}",
        f"## Diagnosis\n\nThere are two likely reasons:\n\n1. {One}.\n2. {Two}.",
        f"## Causes\n\n- {One}.\n- {Two}.",
        f"## Possible causes\n\n1. {One}. {LOOK}\n2. {Two}.",
        f"## Likely causes\n\n{One}.\n\n{Two}.",
        f"## Why it fires\n\n- {One}\n- {Two}",
        f"## Common causes\n\n### {One}\n\nIts logs show 421.\n\n### {Two}\n\nOne id repeats in its logs.",
        f"## Causes\n\n- **Throttling:** {One}.\n- **Bad message:** {Two}.",
        f"## Diagnosis\n\n| Cause | Fix |\n|---|---|\n| {One} | Switch relay. |\n| {Two} | Delete it. |",
        f"## Diagnosis\n\n| Symptom | Likely cause |\n|-|-|\n| 421s | {One} |\n| Repeats | {Two} |",
        f"**Causes**\n\n- {One}\n- {Two}",
        f"## Details\n\nThe backlog builds up when {ONE}. It also builds up when {TWO}.",
    ],
)
def test_each_cause_of_a_runbook_is_a_note_titled_with_that_cause(diagnosis):
    opening = "# EmailQueueBacklog\n\n## Meaning\n\nThe emails queue holds more than 100 messages."
    notes = extractor.from_runbook(render(f"{opening}\n\n{diagnosis}\n"))
    titled = [(ONE[4:] in note.title, TWO[2:] in note.title) for note in notes]
    assert titled == [(True, False), (False, True)], notes
    for note in notes:
        if "If there are none" in note.knowledge or "If not" in note.knowledge:
            assert LOOK in note.knowledge


def fixes_of(notes):
    return [[fix["text"] for fix in note.fixes] for note in notes]


@pytest.mark.parametrize(
    "causes",
    [
        f"## Causes\n\n### Throttling\n\n{One}.\n\nFix: run the switch script.\n\n"
        f"### Poison\n\n{Two}.\n\nFix: delete the message.\n\n## Notes",
        f"| Cause | Fix |\n|-|-|\n| {One} | run the switch script. |\n| {Two} | delete the message. |",
    ],
)
def test_each_cause_has_its_own_fix_and_all_have_what_must_not_be_done(causes):
    notes = extractor.from_runbook(render(f"# EmailQueueBacklog\n\n{causes}\n\nDo not purge the queue."))
    assert fixes_of(notes) == [
        ["run the switch script.", "Do not purge the queue."],
        ["delete the message.", "Do not purge the queue."],
    ]


def test_a_usual_cause_may_speak_of_the_alert_as_this_and_a_rival_branch_is_left_out():
    steps = f"Usually this is because {ONE}. {LOOK} If there are any, switch relay. If there are none, {TWO}."
    first, second = extractor.from_runbook(render(f"# EmailQueueBacklog\n\n## Diagnosis\n\n{steps}"))
    assert (ONE in first.knowledge, second.knowledge) == (True, f"{LOOK}\nIf there are none, {TWO}.")


@pytest.mark.parametrize(
    "in_vain",
    ["Rolling back the deploy made no difference.", "We considered adding replicas but decided against it."],
)
def test_what_did_not_fix_it_is_no_past_fix(in_vain):
    done = ["We then moved the export to a replica.", "Never restart the primary under load."]
    notes = postmortem(f"## Root cause\n\n{CAUSE}\n\n## What fixed it\n\n{in_vain} {' '.join(done)}")
    assert fixes_of(notes) == [done]
