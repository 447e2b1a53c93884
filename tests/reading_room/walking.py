"""Taking Chromium to each of the listed states."""

import os
import re
from pathlib import Path
from urllib.parse import urlsplit

from django.conf import settings
from django.test import Client
from django.urls import Resolver404, resolve
from playwright.sync_api import Error

from storyteller.household.models import HouseholdNarrator
from tests.reading_room.states import FIRST_RUN, STATES, furnish
from tests.standin import minimal

CHECKS = Path(__file__).with_name("checks.js").read_text(encoding="utf-8")
IDEAS = {"careful move": "I trim the wick.", "bold move": "I dive for it.", "I ask": "Who’s there?"}
QUIET_MS = 60
CLICK_MS = 5000
TYPING_MS = 300  # Longer than any field waits before it asks.


class Walk:
    def __init__(self, watch, url, standin):
        self.watch, self.url, self.standin = watch, url, standin
        self.only = os.environ.get("STORYTELLER_STATES", "")
        self.routes = set()  # Those that it has fetched.
        self.lost = []  # The states that it could not reach.
        self._waiting = set()
        watch.allow("403 (Forbidden)", "404 (Not Found)")
        self.page = watch.new_page(reduced_motion="reduce")
        self.page.on("request", self._asked)
        self.page.on("requestfinished", lambda request: self._waiting.discard(request))
        self.page.on("requestfailed", lambda request: self._waiting.discard(request))

    def __iter__(self):
        """Yields each state's name, with the page in that state."""
        yield from self._visit(FIRST_RUN, {}, {})
        standin = self.standin
        HouseholdNarrator.objects.create(url=standin.url, model=standin.model, version=1)
        standin.answer = lambda body: (
            IDEAS if "I ask" in body["format"]["properties"] else minimal(body["format"])
        )
        people, names = furnish()
        yield from self._visit(STATES, {who: self._cookie(m) for who, m in people.items()}, names)

    def _visit(self, states, cookies, names):
        for state in states:
            if re.search(self.only, state.name):
                # The last page would go to sign in, if it asked for anything with no cookie.
                self.page.goto("about:blank")
                self.page.context.clear_cookies(name=settings.SESSION_COOKIE_NAME)
                self.page.context.add_cookies(cookies.get(state.who, []))
                self._waiting.clear()
                self.page.goto(state.address.format(**names))
                self._settle()
                try:
                    for step in state.steps:
                        self._take(step)
                except Error as error:
                    self.lost.append(f"{state.name}: {error.message.splitlines()[0]} {step}")
                    continue
                yield state.name

    def _take(self, step):
        if isinstance(step, str):
            self.page.locator(step).filter(visible=True).last.click(timeout=CLICK_MS)
        else:
            self.page.fill(*step)
            self.page.wait_for_timeout(TYPING_MS)
        self._settle()

    def _settle(self):
        quiet = 0
        for _ in range(500):
            self.page.wait_for_timeout(QUIET_MS)
            quiet = 0 if self._waiting else quiet + 1
            if quiet == 2:
                return
        raise AssertionError(f"Still waiting for {self._waiting}")

    def _asked(self, request):
        self._waiting.add(request)
        try:
            route = resolve(urlsplit(request.url).path).route
        except Resolver404:
            return
        if request.method == "GET":
            self.routes.add(re.sub(r"<\w+:", "<", route))

    def _cookie(self, member):
        client = Client()
        client.force_login(member)
        name = settings.SESSION_COOKIE_NAME
        return [{"name": name, "value": client.session.session_key, "url": self.url}]
