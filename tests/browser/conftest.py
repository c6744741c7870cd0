import pytest
from axe_playwright_python.sync_playwright import Axe

from tests.processes import PASSWORD


@pytest.fixture
def sign_in(page):
    def as_(actor):
        actor.user.set_password(PASSWORD)
        actor.user.save()
        page.goto("/admin/")
        page.get_by_label("Username").fill(actor.user.username)
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in").click()

    return as_


@pytest.fixture
def check_page(page):
    """The open page passes axe-core in light on a desktop and in dark on a phone, and fits both."""

    def check():
        page.wait_for_load_state()
        for scheme, width in (("dark", 390), ("light", 1280)):
            page.emulate_media(color_scheme=scheme)
            page.set_viewport_size({"width": width, "height": 800})
            violations = Axe().run(page).response["violations"]
            assert [each["id"] for each in violations if each["impact"] in ("serious", "critical")] == []
            assert page.evaluate("document.documentElement.scrollWidth") <= width

    return check
