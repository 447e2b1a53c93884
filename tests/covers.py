"""Paints each shipped cover's SVG as the WebP that stories and copies take.

python -m tests.covers
"""

import io
from pathlib import Path

from PIL import Image

from tests.browser import launch_chromium

CHECKOUT = Path(__file__).resolve().parent.parent

if __name__ == "__main__":
    with launch_chromium() as chromium:
        page = chromium.new_page(viewport={"width": 400, "height": 500}, device_scale_factor=2)
        for drawing in (CHECKOUT / "static/covers").glob("*.svg"):
            page.goto(drawing.as_uri())
            painted = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
            target = CHECKOUT / f"storyteller/scenarios/shipped/{drawing.stem}.webp"
            painted.save(target, quality=80, method=6)
