import pytest
from playwright.sync_api import expect

from investigations.pipeline.models import Investigation
from investigations.pipeline.replaying import replay
from tests.investigations.outage import write_outage
from tests.processes import wait_for

LESSON = "Rule out mail before any other service."


@pytest.mark.browser
@pytest.mark.stack
def test_send_back_teach_approve_and_see_the_run_counted(page, sign_in, check_page, worker, admin, tmp_path):
    first = replay(admin, str(write_outage(tmp_path)))
    sign_in(admin)
    page.goto(first.get_absolute_url())
    check_page()
    page.get_by_role("link", name="Send back").click()
    page.get_by_label("Feedback").fill("Next time, look at mail too.")
    page.get_by_label("Teach investigator from this").check()
    page.get_by_role("button", name="Send back").click()
    rerun = wait_for(Investigation.objects.filter(previous=first, state="done").first)

    page.get_by_role("link", name="Home").click()
    expect(page.locator("#needs-you")).to_contain_text("Review memory")
    page.get_by_role("link", name="Look at mail too.").click()
    page.get_by_role("textbox", name="Lesson").fill(LESSON)
    page.get_by_role("button", name="Approve").click()
    expect(page.locator(".timeline")).to_contain_text(f"Approved for investigator by {admin.user}")
    expect(page.locator("#memory-graph")).to_contain_text("0 runs")

    page.goto(rerun.get_absolute_url())
    expect(page.locator("#run-record")).to_contain_text("No lessons applied")
    page.get_by_role("button", name="Rerun").click()
    page.locator("#run-record").get_by_role("link", name=LESSON).click(timeout=60_000)
    check_page()
    page.locator("#memory-graph").get_by_role("link", name="1 run").click()
    expect(page.locator("tbody tr")).to_have_count(1)
