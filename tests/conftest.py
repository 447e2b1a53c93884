import asyncio
import os
import threading
from contextlib import ExitStack

import pytest
from django.conf import settings

from storyteller import engines
from storyteller.household.models import HouseholdNarrator
from storyteller.narration import lifetime
from tests.browser import Watch, find_chromium, launch_chromium
from tests.playing import device, hold, open_story  # noqa: F401
from tests.real_models import built_in, real_ollama  # noqa: F401
from tests.server import Server, nobody_home
from tests.standin import StandIn

pytest.register_assert_rewrite("tests.stories.agreement")

_next_test = pytest.StashKey()


def pytest_configure():
    os.environ["OLLAMA_HOST"] = nobody_home()
    # Playwright keeps an event loop on this thread, which the ORM takes for a mistake.
    # Child servers don't inherit this, so they still catch the real mistake.
    os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "true"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _no_skips_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _no_skips_in_ci((yield))


def _no_skips_in_ci(report):
    if report.skipped and os.environ.get("CI") == "true" and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"CI runs every test, but this one did not run. {report.longrepr[-1]}"
    return report


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_teardown(item, nextitem):
    item.stash[_next_test] = nextitem


@pytest.fixture(scope="session")
def _kept():
    """What is slow to start stays up for as long as one test after another asks for it.

    It can't stay for the whole run: the server would do background work on other tests' stories,
    and Playwright holds this thread's event loop.
    """
    kept = {}
    yield kept
    for _value, stack in kept.values():
        stack.close()


def _keep(request, kept, make):
    name = request.fixturename
    if name not in kept:
        stack = ExitStack()
        kept[name] = stack.enter_context(make()), stack
    yield kept[name][0]
    if name not in getattr(request.node.stash[_next_test], "fixturenames", ()):
        kept.pop(name)[1].close()


@pytest.fixture
def standin():
    """A model server that speaks real HTTP."""
    with StandIn() as standin:
        yield standin


@pytest.fixture
def narrator(transactional_db, standin):
    """The household's settings, pointed at the stand-in."""
    return HouseholdNarrator.objects.create(url=standin.url, model=standin.model, version=1)


@pytest.fixture
def background(transactional_db):
    """The server's event loop, on a thread, for tests that use Django's client."""
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()

    def finish(work):
        asyncio.run_coroutine_threadsafe(work, loop).result(60)

    finish(lifetime.start())
    yield loop
    finish(lifetime.stop())
    finish(engines.shut_down())
    finish(loop.shutdown_asyncgens())
    finish(loop.shutdown_default_executor())
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()


@pytest.fixture
def _server(request, _kept, transactional_db):
    yield from _keep(request, _kept, lambda: Server(settings.HOME))


@pytest.fixture
def server(_server):
    """Real daphne on the test database. A test may stop, kill and restart it."""
    if not _server.running:
        _server.start()
    before = len(_server.log)
    yield _server
    print(_server.log[before:], end="")


@pytest.fixture
def chromium(request, _kept):
    if not find_chromium():
        pytest.skip("Chromium is not on PATH")
    yield from _keep(request, _kept, launch_chromium)


@pytest.fixture
def browser(chromium, server):
    """Opens pages with `new_page`. Console errors fail the test, unless `allow` names them."""
    with Watch(chromium, server.url) as watch:
        yield watch


@pytest.fixture
def page(browser):
    """A desktop page, on which `goto("/")` opens the server's home page."""
    return browser.new_page()
