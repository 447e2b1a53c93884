"""What a player waits for in Chromium, by the page's own clock."""

from contextlib import ExitStack
from statistics import median

from tests.benchmarks import shapes
from tests.benchmarks.stage import heading, instant_model, show
from tests.browser import Watch, find_chromium, launch_chromium
from tests.real_models import Unavailable
from tests.server import Server

TIMED, OPENED = 11, 5
BETWEEN = 400  # Milliseconds, for all that a click sets off to finish.
PANELS = {"shut": None, "open on the world": "world", "open on memory": "memory"}

# A message that is posted from a frame's callback arrives once that frame has been painted.
PAINTED = """
window.painted = (done) => requestAnimationFrame(() => {
  const { port1, port2 } = new MessageChannel();
  port1.onmessage = () => done(performance.now());
  port2.postMessage("");
});
window.opened = new Promise((done) => addEventListener("DOMContentLoaded", () => painted(done)));
"""
WATCH_THE_NEXT_CLICK = """() => {
  const passages = document.getElementById("passages"), last = passages.lastElementChild;
  window.waited = new Promise((done) => addEventListener("click", ({ timeStamp }) => {
    const watcher = new MutationObserver(() => {
      if (passages.lastElementChild === last) return;
      watcher.disconnect();
      painted((now) => done(now - timeStamp));
    });
    watcher.observe(passages, { childList: true });
  }, { once: true, capture: true }));
}"""


def run(names=(shapes.BASE, shapes.LONG)):
    if not find_chromium():
        raise Unavailable("Chromium is not installed.")
    shapes.build(*names)
    with instant_model() as standin, launch_chromium() as chromium:
        for name in names:
            with ExitStack() as stack:
                home, ids = stack.enter_context(shapes.copy_of(name, standin))
                server = stack.enter_context(Server(home))
                page = stack.enter_context(Watch(chromium, server.url)).new_page()
                page.add_init_script(PAINTED)
                heading(f"Chromium at {name}: median; worst")
                _times(page, f"/stories/{ids['story']}/")


def _times(page, address):
    def opened():
        page.goto(address)
        taken = page.evaluate("opened")
        page.wait_for_timeout(BETWEEN)
        return taken

    def undone():
        page.evaluate(WATCH_THE_NEXT_CLICK)
        page.click("#move [data-control=undo]")
        taken = page.evaluate("waited")
        page.wait_for_timeout(BETWEEN)
        return taken

    def report(figure, times, target=""):
        show(figure, f"{median(times):.0f} ms; {max(times):.0f} ms", target)

    show("Open the story, with nothing cached", f"{opened():.0f} ms")
    report("Open it again", [opened() for _ in range(OPENED)])
    for state, tab in PANELS.items():
        if tab:
            if page.is_hidden("#panel"):
                page.click("#panel-toggle")
            page.click(f"[data-tab={tab}]")
            page.wait_for_timeout(BETWEEN)
        times = [undone() for _ in range(TIMED)]
        report(f"Click on Undo to paint, panel {state}", times, "within 50 ms")
