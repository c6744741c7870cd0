from pathlib import Path

import pytest
from playwright.sync_api import expect

from memory.incidents.models import Document
from memory.learning.seeding import tasks
from tests.factories import Api

POSTMORTEM = Path(__file__).parents[1] / "memory/learning/seeding/documents/narrative-blog.md"
ALERT = {"text": "database host has no free space left; inserts are rejected"}


@pytest.mark.browser
def test_from_a_postmortem_to_recall_and_out_again(page, sign_in, check_page, admin):
    api = Api(admin, "read")
    sign_in(admin)
    page.get_by_role("link", name="Documents", exact=True).click()
    page.get_by_role("link", name="Seed from documents").first.click()
    page.get_by_label("Files").set_input_files(POSTMORTEM)
    page.get_by_role("button", name="Upload and seed").click()
    tasks.seed_document(Document.objects.get().pk)
    assert api.post("recall/", ALERT).json()["results"] == []

    page.get_by_role("link", name="Review queue").click()
    expect(page.locator("blockquote").filter(has_text="replication slot")).to_be_visible()
    check_page()
    page.keyboard.press("a")
    expect(page.get_by_role("main")).to_contain_text("Activated")

    page.get_by_role("link", name="Notes", exact=True).first.click()
    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Title").fill("An abandoned replication slot fills the Postgres disk")
    page.get_by_role("button", name="Save new version").click()
    page.get_by_role("link", name="History (2)").click()
    expect(page.locator(".version h2")).to_have_text(["Version 2", "Version 1"])
    check_page()
    history = page.url
    [found] = api.post("recall/", ALERT).json()["results"]
    assert (found["version"], "abandoned" in found["title"]) == (2, True)

    page.get_by_role("link", name="Incidents", exact=True).click()
    page.locator("tbody a").first.click()
    page.get_by_role("button", name="Make private").click()
    expect(page.get_by_role("button", name="Make public")).to_be_visible()
    assert api.post("recall/", ALERT).json()["results"] == []
    assert page.goto(history).status == 404
