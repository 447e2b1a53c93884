"""Chromium, watched for what no page of ours may do."""

import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import sync_playwright

DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 360, "height": 740}
HOME_NAME = "story.local"  # Leads to loopback, but is not a secure context as 127.0.0.1 is.

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]
_RESOLVING = f"MAP {HOME_NAME} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
_REPORT_VIOLATIONS = """
document.addEventListener("securitypolicyviolation", (event) =>
  console.error(`CSP violation: ${event.violatedDirective} ${event.blockedURI}`));
"""


def find_chromium():
    return next(filter(None, map(shutil.which, _NAMES)), None)


@contextmanager
def launch_chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=find_chromium(),
            # No other name resolves, so even a page that breaks the rules reaches nobody.
            args=[*_QUIET, f"--host-resolver-rules={_RESOLVING}"],
        )
        try:
            yield browser
        finally:
            browser.close()


class Watch:
    """Opens pages on one server, and fails on an error or a request to another host."""

    def __init__(self, browser, url):
        self._browser = browser
        self._url = url
        self._contexts = []
        self._seen = []
        # htmx logs these when a newer request replaces one. A real failure logs more.
        self._allowed = ["htmx:sendAbort", "htmx:afterRequest"]

    def __enter__(self):
        return self

    def __exit__(self, failure, *details):
        problems = self.problems
        for context in self._contexts:
            context.close()
        assert failure or not problems, problems

    def new_page(self, **options):
        """A page on a device of its own. For a second tab, use `page.context.new_page()`."""
        context = self._browser.new_context(
            **{"base_url": self._url, "viewport": DESKTOP} | options
        )
        self._contexts.append(context)
        context.set_default_timeout(15_000)
        context.add_init_script(_REPORT_VIOLATIONS)
        context.on("console", self._on_console)
        context.on("weberror", lambda thrown: self._seen.append(f"Uncaught: {thrown.error}"))
        context.on("request", self._on_request)
        context.on("page", lambda page: page.on("websocket", self._on_request))
        return context.new_page()

    def allow(self, *texts):
        """Expect errors that contain any of these, as when a test stops the server."""
        self._allowed.extend(texts)

    @property
    def problems(self):
        return [seen for seen in self._seen if not any(text in seen for text in self._allowed)]

    def _on_console(self, message):
        if message.type == "error":
            self._seen.append(f"{message.text} ({message.location['url']})")

    def _on_request(self, request):
        target = urlsplit(request.url)
        if target.scheme not in ("data", "blob") and target.netloc != urlsplit(self._url).netloc:
            self._seen.append(f"Request to another host: {request.url}")
