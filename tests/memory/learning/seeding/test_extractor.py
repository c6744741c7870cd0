import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.incidents.rendering import locate, render
from memory.incidents.rendering.files import find_documents
from memory.learning.seeding import extractor
from memory.screening import screen_learned
from memory.screening.particulars import MARK
from memory.screening.sentences import sentences

DOCUMENTS = {file.key: render(file.markdown) for file in find_documents(Path(__file__).parent / "documents")}
# For each style of document: words of its title, of its mechanism, and a service in its scope.
EXPECTED = {
    "confluence-table": ("gateway", "cached the JWKS document", None),
    "five-whys": ("prefetched 500 messages", "consumer timeout", "invoice-mailer"),
    "narrative-blog": ("database stopped", "replication slot", "postgres"),
    "sre-template": ("descriptor", "descriptor limit", None),
    "status-page": ("dropped DNS query", "conntrack table filled up", "coredns"),
    "terse-bullets": ("consumer", "malformed record", None),
    "timeline-only": ("thumbnailer", "never removes them", None),
}


@pytest.mark.parametrize(("key", "expected"), EXPECTED.items())
def test_each_style_of_postmortem_gives_its_mechanism(key, expected):
    [note] = extractor.from_postmortem(DOCUMENTS[key])
    title, mechanism, service = expected
    assert (title in note.title, mechanism in note.knowledge, service in (None, *note.services)) == (
        True,
    ) * 3, note
    assert all(locate(quote, DOCUMENTS[key].text) for quote in note.quotes)
    assert screen_learned(note.title, note.knowledge, note.category, verbatim=True).discard is None


def note_of(markdown):
    [note] = extractor.from_postmortem(render(markdown))
    return note


def test_a_sentence_that_carries_the_explanation_on_is_kept_and_the_cure_is_not():
    note = note_of(
        "# Outage\n\n## Summary\n\nUploads failed because the scanner did not answer. More specifically, "
        "clamd was out of memory. This was resolved by raising its limit."
    )
    assert note.knowledge.endswith("More specifically, clamd was out of memory.")


def test_a_sentence_that_points_back_from_its_middle_keeps_what_it_points_at():
    note = note_of(
        "# Outage\n\n## Root cause\n\nThe vacuum ran from noon until one. "
        "Orders failed during this hour because the table was locked."
    )
    assert note.knowledge.startswith("The vacuum ran")


@pytest.mark.parametrize(
    "pointing",
    [
        "The cleaner never emptied that folder though, so it grew until it caused this outage.",
        "The disk was thus filling up, causing writes to fail.",
        "There was a bug in the cleaner, which caused the outage.",
    ],
)
def test_a_title_can_be_read_alone(pointing):
    cause = "The wiki went down because its disk was full."
    note = note_of(f"# Outage\n\n## Root cause\n\n{cause} {pointing}")
    assert note.title == cause.rstrip(".")


def test_a_list_of_fixes_is_kept_whole():
    note = note_of(
        "# Outage\n\n## Summary\n\nThe wiki went down because its disk was full.\n\nThis was resolved by:\n\n"
        "- Deleting the old exports\n- Quota for each space, since some of them seem to be very large"
    )
    assert [len(fix["text"].splitlines()) for fix in note.fixes] == [3]


@pytest.mark.parametrize(
    ("said", "stored"),
    [
        ("From 1900 to 2100 UTC reads failed", "From [time] reads failed"),
        ("At 19:55 UTC reads became slow", "At [time] reads became slow"),
        ("At 2pm every read failed", "At [time] every read failed"),
        ("On 3 Nov. 2026 reads failed", "On [time] reads failed"),
        ("Every night at 02:00 reads failed", "Every night at 02:00 reads failed"),
    ],
)
def test_an_occasion_is_marked_and_a_schedule_is_not(said, stored):
    note = note_of(f"# Outage\n\n## Root cause\n\n{said} because the disk is too small.")
    assert note.knowledge == f"{stored} because the disk is too small."


def test_a_postmortem_that_found_no_cause_gives_no_note():
    assert extractor.from_postmortem(DOCUMENTS["no-cause"]) == []


def test_a_runbook_gives_its_causes_and_not_its_steps():
    [note] = extractor.from_runbook(DOCUMENTS["runbook-alert"])
    assert "long-running report query" in note.knowledge
    assert note.alerts == ("LedgerReplicaLagHigh",)


def test_what_fixed_it_is_kept_beside_the_note_and_out_of_its_knowledge():
    [note] = extractor.from_postmortem(DOCUMENTS["confluence-table"])
    assert ["restarted the gateway pods" in fix["text"] for fix in note.fixes] == [True]
    assert "restarted" not in note.knowledge


def test_a_document_without_a_note_offers_three_passages_as_it_has_them():
    document = DOCUMENTS["no-cause"]
    assert [passage in document.text for passage in extractor.likeliest_passages(document)] == [True] * 3


SAID = [
    "The pool filled up because the export held every connection.",
    "This caused checkout to time out.",
    "On 3 May 2025 at 14:02 UTC, @maria saw that orders failed for customer Initech.",
    "When orders-api restarted (see INC-2041), its cache was empty, so every read went to Postgres.",
    "If there are none, a poison message is blocking the consumer in Builder v. 2.0.",
    "We rolled back the release, which fixed it.",
    "Users saw 503 errors.",
    "Common causes:",
    "连接池已满。",
    "because `(`",
]
DISOWNED = [
    "~~A zebra cut the fibre, which caused the outage.~~",
    "\n\nWe first suspected that a zebra had caused the failure.\n\n",
    "\n\nA zebra caused the timeouts. That was a red herring.\n\n",
    "\n\n*Describe which zebra caused the failure*\n\n",
    "<!-- A zebra caused the outage. -->",
]
LAYOUT = ["\n\n", "\n\n- ", "\n  - ", "\n\n> ", "\n\n14:02 UTC: ", "\n\n**Why?** "]
LAYOUT += [f"\n\n## {name}\n\n" for name in ("Root cause", "Summary", "Timeline", "Diagnosis", "Resolution")]


def stands_in(text, words):
    """Word for word, with any text in the place of a mark."""
    return re.search(".+".join(re.escape(part.strip()) for part in MARK.split(words)), text, re.IGNORECASE)


@settings(deadline=None, max_examples=60)
@given(st.lists(st.sampled_from(SAID + DISOWNED + LAYOUT), max_size=25).map(" ".join))
def test_each_sentence_of_a_note_stands_in_its_source_and_none_was_disowned(markdown):
    document = render(f"# Checkout outage\n\n## Root cause\n\n{SAID[0]} {markdown}")
    for note in [*extractor.from_postmortem(document), *extractor.from_runbook(document)]:
        stored = screen_learned(note.title, note.knowledge, verbatim=True)
        said = [stored.knowledge, *(fix["text"] for fix in note.fixes)]
        words = [*stored.title.split(": "), *(sentence for text in said for sentence in sentences(text))]
        assert [each for each in words if not stands_in(document.text, each) or "zebra" in each] == []
        assert [quote for quote in note.quotes if not locate(quote, document.text)] == []


@pytest.mark.parametrize(
    ("message", "is_a_note"),
    [
        ("The search backend crashed because the Redis cache evicted every key.", True),
        ("found it: the cert on the lb expired, so clients refuse the handshake", True),
        ("I think it crashed because the cache evicted every key", False),
        ("sorry, late because my train was cancelled", False),
        ("I restarted it because Support asked me to.", False),
    ],
)
def test_only_a_firm_explanation_is_taken_from_a_channel(message, is_a_note):
    assert [note.knowledge for note in extractor.from_chat(["on it", message])] == [message] * is_a_note
