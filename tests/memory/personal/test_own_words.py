"""Each kind of misreading, in many wordings. One test holds a kind, and lists the wordings that fail."""

from datetime import date

from hypothesis import given, settings
from hypothesis import strategies as st

from memory.personal.rules.statements import recognise
from memory.personal.rules.statements.dates import resolved
from tests.memory.personal.test_statements import WORDS, after


def each(text):
    wordings = [line.strip() for line in text.strip().replace("\n", "|").split("|")]
    assert len(wordings) >= 20
    return wordings


def misread(known, wordings, right):
    return {said: left for said in wordings if not right(said, left := list(after(*known, said).values()))}


def test_the_opposite_preference_replaces_it_in_the_new_words():
    wordings = each("""
        I hate verbose answers | I dislike verbose answers | I don't like verbose answers
        I dont like verbose answers | I do not like verbose answers | I can't stand verbose answers
        I cant stand verbose answers | I cannot stand verbose replies | I really hate verbose answers
        I no longer like verbose answers | I don't want verbose answers any more | I detest wordy answers
        I'm not a fan of verbose answers | I am tired of long answers | I'm sick of lengthy responses
        Stop giving verbose answers | Don't give me verbose answers | No more verbose answers
        I prefer short answers | Keep your answers brief | Be concise | I absolutely loathe verbose answers
    """)
    known = ["I love verbose answers", "I like tables"]
    assert not misread(
        known, wordings, lambda said, left: sorted(left) == sorted([f"{said}.", "I like tables."])
    )


def test_preferences_that_can_both_hold_stay():
    for both in [
        ("I prefer short answers in Slack", "I prefer detailed answers in postmortems"),
        ("I prefer short answers", "I hate verbose answers"),
        ("I love tables", "I hate emoji"),
    ]:
        assert list(after(*both).values()) == [f"{said}." for said in both]


def test_a_move_changes_only_the_part_that_moved():
    wordings = each("""
        We moved the billing database from us-east-1 to eu-west-1
        we moved our billing database from us-east-1 to eu-west-1 last week
        We migrated the billing db from us-east-1 to eu-west-1 | We've moved the billing database to eu-west-1
        weve moved the billing database to eu-west-1 | The billing database moved from us-east-1 to eu-west-1
        The billing database has moved to eu-west-1 | Our billing database was migrated to eu-west-1
        We relocated the billing database to eu-west-1
        We moved the billing database to eu-west-1 from us-east-1
        We moved the billing database out of us-east-1 into eu-west-1 | billing database moved to eu-west-1
        We switched the billing database from us-east-1 to eu-west-1
        The billing database is now in eu-west-1
        Our billing database now runs in eu-west-1 | The billing database lives in eu-west-1 now
        Our billing database is in eu-west-1, not us-east-1
        We just moved the billing database over to eu-west-1
        FYI, we moved the billing database from us-east-1 to eu-west-1. | I moved the billing db to eu-west-1
        The billing database got moved to eu-west-1 yesterday | We moved billing from us-east-1 to eu-west-1
    """)
    known = ["Our search cluster is os-1 in us-east-1", "Our billing database is pg-1 in us-east-1"]
    right = ["Our search cluster is os-1 in us-east-1.", "Our billing database is pg-1 in eu-west-1."]
    assert not misread(known, wordings, lambda _, left: left == right)


def test_a_move_to_something_of_another_sort_replaces_nothing_unasked():
    for known, said in [
        ("Our billing database is pg-1", "We moved the billing database to eu-west-1"),
        ("Our database is Postgres", "We migrated the database to AWS"),
        ("Our prod cluster is eks-1", "We upgraded the prod cluster to 1.29"),
        ("Our checkout database is pg-1", "checkout moved to eks-2"),
        ("We use Datadog for monitoring", "We use Prometheus for monitoring"),
        ("checkout runs on eks-1", "checkout runs in eu-west-1"),
    ]:
        assert f"{known}." in after(known, said).values()


def test_a_new_value_is_never_joined_to_words_that_were_said_of_the_old():
    for known, said, stored in [
        ("Our cache is Redis 6", "We switched from Redis to Memcached", "Our cache is Memcached."),
        ("Our database is pg-1 on AWS in us-east-1", "We moved the database from AWS to GCP", None),
        ("Our database is Postgres on RDS", "We switched from Postgres to MySQL", None),
    ]:
        assert list(after(known, said).values()) == [stored or f"{known}. {said}."]


def test_a_quality_does_not_take_the_place_of_a_name_unasked():
    for known, said in [
        ("My manager is Tom", "My manager is OOO"),
        ("My manager is Tom", "My manager is Swedish"),
        ("Our prod cluster is eks-1", "Our prod cluster is v1.29"),
        ("Our prod cluster is eks-1", "Our prod cluster is arm64"),
        ("Our prod cluster is eks-1", "Our prod cluster is sev-1"),
        ("Our CI is Jenkins", "Our CI is FUBAR"),
        ("My name is Dana", "Call me ASAP"),
        ("I am Dana", "I am Canadian"),
        ("Our queue is Kafka", "I don't use Kafka anymore"),
    ]:
        assert list(after(known, said).values()) == [f"{known}."]


def test_what_a_neighbouring_sentence_doubts_or_denies_is_not_saved():
    fact = "Our prod cluster is eks-9."
    after_it = [
        "Right?",
        "Or maybe not.",
        "That is wrong.",
        "Just kidding",
        "Wait, scratch that",
        "Isn't it?",
    ]
    before_it = ["Suppose we had a new setup.", "The old wiki says this.", "Let's pretend."]
    for said in [*(f"{fact} {more}" for more in after_it), *(f"{more} {fact}" for more in before_it)]:
        assert recognise(said) == [], said
    assert list(after(f"{fact} What runs on it?").values()) == [fact]


def test_a_change_for_one_job_changes_only_that_memory():
    wordings = each("""
        We switched from Redis to Valkey for the cache | We switched from Redis to Valkey for caching
        we moved from Redis to Valkey for our cache | We migrated from Redis to Valkey as our cache
        We switched to Valkey from Redis for the cache | We switched to Valkey for the cache
        We switched the cache from Redis to Valkey | We changed our cache to Valkey
        We replaced Redis with Valkey for the cache | We replaced Redis by Valkey as the cache
        We swapped Redis for Valkey as our cache | Valkey replaced Redis as our cache
        Redis was replaced by Valkey for the cache | Our cache is now Valkey | Our cache is Valkey, not Redis
        Our cache is Valkey instead of Redis | The cache changed from Redis to Valkey
        The cache was switched to Valkey | We now use Valkey for the cache | Valkey is now our cache
        For the cache, we now use Valkey | we switched from redis to Valkey for the cache last month
    """)
    known = ["Checkout uses Redis", "Our session store is Redis", "Our cache is Redis"]

    def right(_, left):
        *others, cache = left
        return others == [f"{fact}." for fact in known[:2]] and "Valkey" in cache and "Redis" not in cache

    assert not misread(known, wordings, right)
    assert after(*known, "We switched from Redis to Valkey") == after(*known)


def test_what_is_said_of_somebody_unnamed_is_not_saved():
    wordings = each("""
        his name is X | her name is Sam | their name is Finch | its name is eks-1 | your name is Opslore
        His team is Payments | her manager is Sam | their cluster is eks-9 | their database is Postgres
        his laptop is mac-7 | he is Sam | she's Sam | they use Redis | he uses Vim | it runs on eks-1
        that cluster is eks-9 | this host is web-3 | his role is SRE | someone's cluster is eks-2
        they moved their cluster to eks-2 | her time zone is CET | the failing host is web-3
    """)
    known = ["My name is Kim", "Our cluster is eks-1"]
    assert not misread(known, wordings, lambda _, left: left == [f"{fact}." for fact in known])


def test_a_question_without_its_mark_is_not_a_fact():
    tails = each("""
        right | , right | , right? | correct | yeah | yes | no | eh | huh | isn't it | , isnt it | innit
        or not | or what | or eks-8 | or something | I think | iirc | afaik | I guess | ish | amirite
        unless it changed | by any chance | am I right | is that so | ?? | from memory
    """)
    wordings = [f"our staging cluster is eks-9 {tail}".replace(" ,", ",") for tail in tails]
    assert not misread([], wordings, lambda _, left: left == [])


def test_a_passing_state_never_overwrites_a_fact():
    states = each("""
        down | DOWN | Down | down now | now down | slow | on fire | throwing 500s | at 90% CPU | 100% full
        NotReady | CrashLoopBackOff | OOMKilled | in maintenance | read-only | rate-limited | unreachable
        toast | kaput | wonky | borked | acting up | out of IPs | back up | being upgraded | a mess
        half-dead | 5 minutes behind | slower than eks-2 | under load | SEV1 right now | DEGRADED
    """)
    for fact in ["Our prod cluster is eks-1", "Our prod cluster is Atlas"]:
        wordings = [f"our prod cluster is {state}" for state in states]
        assert not misread([fact], wordings, lambda _, left, fact=fact: left == [f"{fact}."])
        assert after(fact, "remember that our prod cluster is down")["prod-cluster"] == f"{fact}."


def test_what_is_no_longer_used_is_retired():
    wordings = each("""
        we don't use Redis any more | we dont use Redis any more | We don’t use Redis anymore
        we do not use Redis any longer | we no longer use Redis | We stopped using Redis
        We've stopped using Redis | we aren't using Redis anymore | we arent using redis anymore
        We're not using Redis any more | we're no longer using Redis | We dropped Redis | We ditched Redis
        We got rid of Redis | We decommissioned Redis last week | We retired Redis | We moved off Redis
        We migrated away from Redis | Redis was decommissioned | Redis is no longer used
        we dont use Redis for the cache any more | Our cache is no longer Redis | our cache isnt Redis anymore
        We dropped the Redis cache
    """)
    known = ["Our cache is Redis", "Our queue is Kafka"]
    assert not misread(known, wordings, lambda _, left: left == ["Our queue is Kafka."])
    assert list(after("We use Redis and Kafka", "we dont use Redis any more").values()) == [
        "We use Redis and Kafka. We dont use Redis any more."
    ]


def test_relative_dates_are_resolved():
    wednesday = date(2026, 7, 8)
    dates = {
        "is tomorrow": "is on 2026-07-09",
        "is Tomorrow at 3pm": "is on 2026-07-09 at 3pm",
        "is tmrw at 3pm": "is on 2026-07-09 at 3pm",
        "is today": "is on 2026-07-08",
        "was yesterday": "was on 2026-07-07",
        "is the day after tomorrow": "is on 2026-07-10",
        "was the day before yesterday": "was on 2026-07-06",
        "is tonight": "is on the night of 2026-07-08",
        "was last night": "was on the night of 2026-07-07",
        "is this afternoon": "is on the afternoon of 2026-07-08",
        "is in 3 days": "is on 2026-07-11",
        "is in two weeks": "is on 2026-07-22",
        "is in a month": "is on 2026-08-08",
        "is ten days from now": "is on 2026-07-18",
        "was 2 days ago": "was on 2026-07-06",
        "is next week": "is in the week of 2026-07-13",
        "was last month": "was in June 2026",
        "is next year": "is in 2027",
        "is this weekend": "is on the weekend of 2026-07-11",
        "is next Friday": "is on Friday 2026-07-10",
        "is next Wednesday": "is on Wednesday 2026-07-15",
        "is on Monday": "is on Monday 2026-07-13",
        "was on Monday": "was on Monday 2026-07-06",
        "was last Wednesday": "was on Wednesday 2026-07-01",
        "runs until Friday": "runs until Friday 2026-07-10",
        "moved to tomorrow": "moved to 2026-07-09",
        "is in tomorrow's plan": "is in 2026-07-09's plan",
    }
    habits = [
        "is every Friday",
        "is on Fridays",
        "is in the last week of a month",
        "is on news-today.example",
    ]
    for said, stored in (dates | {habit: habit for habit in habits}).items():
        assert resolved(f"The drill {said}.", wednesday) == f"The drill {stored}."


def test_a_rule_keeps_its_relative_date_and_says_when_it_was_told():
    for rule in [
        "tokens expire in 30 days",
        "a full restore finishes in 3 days",
        "The report job always processes yesterday's data",
        "The dashboard compares today with last week",
    ]:
        assert resolved(f"{rule}.", date(2026, 7, 8)) == f"{rule} (said on 2026-07-08)."
    assert resolved("Our customer is USA Today.", date(2026, 7, 8)) == "Our customer is USA Today."


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from([*WORDS.split(), "Redis", "his", "hate", "moved"]), max_size=8).map(" ".join))
def test_what_may_be_stored_was_said(message):
    for statement in recognise(message):
        assert statement.type == "repository" or statement.text.rstrip(".").lower() in message.lower()
