import io
from urllib.parse import urljoin

import pytest
from PIL import Image
from playwright.sync_api import expect
from selectolax.lexbor import LexborHTMLParser as Html

from tests.factories import build_story
from tests.household.family import householder, phone
from tests.play.reader import Reader
from tests.prose import replies

MOST_BYTES, MOST_REQUESTS = 250_000, 12


def test_the_play_pages_first_load_is_light(page, narrator):
    story = build_story(200, prose=replies())
    devtools, finished = page.context.new_cdp_session(page), []
    devtools.send("Network.enable")
    devtools.on("Network.loadingFinished", lambda done: finished.append(done["encodedDataLength"]))
    expect(Reader(page).open(story).passages).to_have_count(30)
    page.wait_for_load_state("networkidle")
    sizes = list(filter(None, finished))  # An icon in a style sheet counts as a request of 0.
    fonts = page.evaluate("[...document.fonts].filter((font) => font.status === 'loaded').length")
    print(f"{sum(sizes):.0f} bytes in {len(sizes)} requests, with {fonts} fonts")
    assert fonts >= 2
    assert 100_000 < sum(sizes) <= MOST_BYTES
    assert len(sizes) <= MOST_REQUESTS


def test_files_are_joined_in_order(client, db):
    one, other = (client.get(f"/static/css/{name}.css").content for name in ("play", "base"))
    assert client.get("/static/css/play~base.css").content == one + other


@pytest.mark.parametrize("name", ["css/base~none.css", "css/base~base.css", "icons/192~512.png"])
def test_only_different_files_that_exist_are_joined(client, db, name):
    assert client.get(f"/static/{name}").status_code == 404


def test_the_manifest_and_icons_need_no_signing_in(db):
    householder()
    stranger = phone()
    head = Html(stranger.get("/sign-in/").text)
    address = head.css_first("[rel=manifest]").attributes["href"]
    manifest = stranger.get(address)
    assert manifest["Content-Type"] == "application/manifest+json"
    icons = {urljoin(address, icon["src"]): icon["sizes"] for icon in manifest.json()["icons"]}
    assert set(icons.values()) == {"192x192", "512x512"}
    icons[head.css_first("[rel=apple-touch-icon]").attributes["href"]] = "180x180"
    for source, size in icons.items():
        icon = Image.open(io.BytesIO(stranger.get(source).content))
        assert (icon.format, f"{icon.width}x{icon.height}") == ("PNG", size)
    assert Image.open(io.BytesIO(stranger.get("/favicon.ico").content)).format == "ICO"
