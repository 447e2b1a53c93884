"""Every listed state, at both widths and in both themes.

STORYTELLER_SHOTS names a folder for screenshots. STORYTELLER_STATES, a pattern, picks some states.
The watch on the browser fails any page that asks another host for anything.
"""

import os
import re
from importlib.resources import files
from pathlib import Path

from tests.browser import DESKTOP, PHONE
from tests.reading_room.states import EXCUSED
from tests.reading_room.walking import CHECKS, Walk
from tests.test_routes import ADMIN, EVERY_ROUTE

AXE = (files("axe_playwright_python") / "axe.min.js").read_text(encoding="utf-8")
# Two runs of axe cover both widths and both themes. The other two are only for looking at.
LOOKS = [
    ("desktop-dark", DESKTOP, "dark", []),
    ("phone-light", PHONE, "light", []),
    ("phone-dark", PHONE, "dark", ["axe", "sideways", "covering"]),
    ("desktop-light", DESKTOP, "light", ["axe", "covering", "focus"]),
]


def complaints(page, checks):
    if not page.evaluate("'checks' in window"):
        page.evaluate(f"() => {{ {AXE}\n{CHECKS} }}")
    if "focus" in checks:
        page.keyboard.press("F2")  # Rings are for whoever last used the keyboard.
    return [found for check in checks for found in page.evaluate(f"checks.{check}()")]


def takes_get(page, route):
    """As the owner, whose is the last state."""
    return page.request.get("/" + re.sub(r"<\w+>", "1", route), max_redirects=0).status != 405


def test_every_page_is_accessible_and_fits_a_phone(browser, server, standin):
    walk, found = Walk(browser, server.url, standin), {}
    page, shots = walk.page, os.environ.get("STORYTELLER_SHOTS")
    for state in walk:
        for look, viewport, theme, checks in LOOKS:
            if checks or shots:
                page.set_viewport_size(viewport)
                page.emulate_media(color_scheme=theme)
                if shots:
                    page.screenshot(path=Path(shots, f"{state}.{look}.png"), full_page=True)
                for complaint in complaints(page, checks):
                    found.setdefault(complaint, f"{state}, {look}")
    problems = walk.lost + [f"{where}: {what}" for what, where in found.items()]

    excused = {route for routes in EXCUSED.values() for route in routes}
    assert excused <= EVERY_ROUTE
    unseen = [r for r in EVERY_ROUTE - ADMIN - walk.routes - excused if takes_get(page, r)]
    if not walk.only:
        problems += [f"{route}: list a state for it, or excuse it" for route in sorted(unseen)]
    assert not problems, "\n".join(problems)


def test_the_checks_find_what_they_look_for(reader, page):
    checks = ["axe", "sideways", "covering", "focus"]
    assert complaints(page, checks) == []
    page.evaluate("""() => {
        document.body.style.width = "110vw";
        const button = document.createElement("button");
        const { x, y } = document.querySelector(".prose p").getBoundingClientRect();
        const place = { position: "fixed", left: `${x}px`, top: `${y}px`, outline: "none" };
        Object.assign(document.querySelector("main").appendChild(button).style, place);
    }""")
    found = {complaint.partition(":")[0] for complaint in complaints(page, checks)}
    assert found >= {
        "button-name (critical)",
        "scrolls sideways",
        "covers the prose",
        "no visible focus",
    }
