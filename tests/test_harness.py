"""The checks that other tests rely on really do fail."""

import subprocess
import sys

import pytest

from tests.browser import Watch
from tests.server import environment, nobody_home


@pytest.mark.parametrize(
    ("script", "problem"),
    [
        ("console.error('Oh no')", "Oh no"),
        ("document.body.setAttribute('style', 'color: red')", "Content Security Policy"),
        (f"location = '{nobody_home()}'", "another host"),
    ],
    ids=["error", "violation", "other host"],
)
def test_a_page_that_misbehaves_fails_its_test(chromium, server, script, problem):
    with pytest.raises(AssertionError, match=problem), Watch(chromium, server.url) as watch:
        page = watch.new_page()
        page.goto("/settings/", wait_until="networkidle")
        with page.expect_event("request" if "location" in script else "console"):
            page.evaluate(script)


@pytest.mark.parametrize(("ci", "outcome"), [("true", "1 failed"), ("", "1 skipped")])
def test_a_skip_fails_in_ci(tmp_path, pytestconfig, ci, outcome):
    (tmp_path / "conftest.py").write_text("from tests.conftest import pytest_runtest_makereport")
    test = tmp_path / "test_skipping.py"
    test.write_text("import pytest\ndef test_it(): pytest.skip('No model')")

    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-c", "pyproject.toml", "--confcutdir", tmp_path, test],
        cwd=pytestconfig.rootpath,
        env=environment(tmp_path, CI=ci, DJANGO_SETTINGS_MODULE="tests.settings"),
        capture_output=True,
        text=True,
    )

    assert outcome in done.stdout
    assert "No model" in done.stdout
