"""The map as someone looking at it takes it in: from its lines and labels alone."""

import re
from dataclasses import dataclass

from selectolax.lexbor import LexborHTMLParser


def look(client, story, path):
    response = client.get(story.get_absolute_url() + path)
    assert response.status_code == 200
    return LexborHTMLParser(response.text)


@dataclass
class Row:
    kind: str
    turn: int
    title: str
    facts: str
    link: str
    on: int | None  # The line that its sign stands on.
    uprights: dict  # For each line that runs down the row, its x.
    curves: dict  # For each line that begins in the row, the x that it comes from and goes to.
    width: int


def rows_of(page):
    return [_row(item) for item in page.css(".stops > li")]


def _row(item):
    uprights, curves, on = {}, {}, None
    for group in item.css("[data-line]"):
        line = int(group.attributes["data-line"])
        if group.css_first("g[transform]"):
            on = line
        elif path := group.css_first("path"):
            drawn = path.attributes["d"]
            numbers = [float(number) for number in re.findall(r"[\d.]+", drawn)]
            if "C" in drawn:
                curves[line] = numbers[0], numbers[-2]
            else:
                uprights[line] = numbers[0]
    button = item.css_first("button")
    return Row(
        item.attributes["class"].removeprefix("at-"),
        int(item.css_first(".turn").text().replace(",", "")),
        *(item.css_first(part).text() if button else "" for part in ("b", "small")),
        button and (button.attributes.get("data-view") or button.attributes["data-look"]),
        on,
        uprights,
        curves,
        int(item.css_first("svg").attributes["viewBox"].split()[2]),
    )


def every_view(client, story):
    """Each view that zooming and paging lead to, with how many presses it takes."""
    waiting = [("map/", 0)]
    while waiting:
        address, presses = waiting.pop()
        page = look(client, story, address)
        rows = rows_of(page)
        yield rows, presses
        waiting += [(row.link, presses + 1) for row in rows if row.kind == "stretch"]
        if older := page.css_first("#map-older:not([disabled])"):
            waiting.append((older.attributes["data-view"], presses))
