import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.lessons import rules


@pytest.mark.parametrize(
    ("feedback", "lesson"),
    [
        ("Next time, check the cache first.", "Check the cache first."),
        ("You skipped the pool on 3 May at 14:02. Read it first.", "You skipped the pool. Read it first."),
        ("Read the logs of cart-7d9f8b6c5d-x2x9k, not web's.", "Read the logs of cart, not web's."),
        ("Name commit 3fa9c21 in this report.", "Name the commit."),
        ("checkout depends on stock. Test stock.", "checkout depends on stock. Test stock."),
        ("Ask ann@example.com before you close INC-42.", "Ask a user before you close an earlier incident."),
        ("Next time", "Next time"),
    ],
)
def test_the_built_in_draft_drops_one_off_details(feedback, lesson):
    assert rules.without_particulars(feedback) == lesson


@given(st.text(min_size=1).filter(str.strip), st.integers(1, 200))
def test_any_feedback_gives_a_draft_within_the_limit(words, times):
    assert 0 < len(rules.without_particulars(words * times)) <= rules.LESSON_LIMIT


def test_feedback_for_everyone_suggests_the_team():
    assert rules.audience_of("We always give times in UTC.") == "team"
    assert rules.audience_of("Give times in UTC.") == "agent"


def test_instructions_are_the_brief_then_skills_then_lessons_one_line_each():
    assert rules.instructions("Brief.", [("Style", "Be short.")], ["One\n## Two"]) == (
        "Brief.\n\n## Skill: Style\n\nBe short.\n\n## Lessons from your supervisor\n\n- One ## Two"
    )
