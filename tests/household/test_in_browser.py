import pytest
from django.conf import settings
from playwright.sync_api import expect

from storyteller.household.narrator import narrator_for
from tests.browser import PHONE, Watch
from tests.server import Server
from tests.standin import Model

ANY_STORY = 1


def test_a_newcomer_has_ollama_pull_a_model_and_lands_in_the_library(
    chromium, transactional_db, standin
):
    with Server(settings.HOME, ollama=standin.url) as server, Watch(chromium, server.url) as watch:
        page = watch.new_page(viewport=PHONE)
        page.goto("/")
        page.get_by_text("Have Ollama download a model").click()
        page.get_by_role("button", name="Download with Ollama").click()

        page.wait_for_url(f"{server.url}/")

    assert narrator_for(ANY_STORY).choice.model == "llama3.2:3b"


def test_settings_list_a_servers_models_as_its_address_is_typed(page, standin):
    standin.models["second:latest"] = Model()
    page.goto("/settings/")
    form = page.locator("#settings")
    expect(form.get_by_label("Address")).to_be_hidden()

    page.get_by_text("A model server").click()
    form.get_by_label("Address").fill(standin.url)
    page.get_by_role("button", name="Test connection").click()
    expect(page.locator("#connection")).to_contain_text("It has 2 chat models.")
    form.get_by_label("Model", exact=True).select_option("second:latest")
    page.get_by_role("button", name="Save").click()

    expect(page.get_by_text("Saved.")).to_be_visible()
    assert narrator_for(ANY_STORY).choice.model == "second:latest"


@pytest.mark.parametrize("path", ["/welcome/", "/settings/"])
def test_the_page_fits_a_phone(browser, narrator, path):
    page = browser.new_page(viewport=PHONE)

    page.goto(path)

    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
