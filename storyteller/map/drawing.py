"""The map's SVG. Only numbers go into it: words are HTML beside it, where they can be cut to fit.

It is written here because a template takes many times as long over so many numbers.
"""

from collections import Counter
from collections.abc import Iterator
from math import sqrt

from django.utils.safestring import SafeString

from stories.history.survey import Fork
from storyteller.map.choosing import Mark
from storyteller.map.layout import Layout, Row, Stop, Strand

ROW = 52
SHORT_ROWS = {Stop.FORK: 26, Stop.LEFT: 26}  # They are not buttons.
MARGIN = 12
LANE, ALL_LANES = 22, 110  # Lanes close up rather than crowd out the labels on a phone.
COLOURS = 5
BINS = 60

# Each is drawn about the point where it stands.
SIGNS = {
    Stop.START: '<path class="sign" d="M-6 0h12"/>',
    Stop.HEAD: '<circle class="halo" r="11"/><circle class="solid" r="6"/>',
    Stop.TIP: '<circle class="hollow" r="4.5"/>',
    Stop.END: '<circle class="solid" r="4.5"/>',
    Stop.LEFT: '<path class="hollow" d="M0-5l5 5-5 5-5-5z"/>',
    Stop.SAVE: '<path class="bookmark" d="M-5-8h10v16l-5-4-5 4z"/>',
    Stop.STRETCH: '<path class="fan" d="M0-9C0 0 7 0 7 12M0-9C0 0 13-2 13 9M0-9C0 0 19-4 19 5"/>',
}


def slices(layout: Layout) -> Iterator[SafeString]:
    """The drawing, cut into one piece for each row."""
    lanes = max(strand.lane for strand in layout.strands)
    step = min(LANE, ALL_LANES / (lanes or 1))
    xs = {strand: round(MARGIN + strand.lane * step) for strand in layout.strands}
    # The palette goes round in the order drawn, so that neighbours differ.
    opening = {
        strand: f'<g class="{f"hue-{at % COLOURS}" if at else "trunk"}" data-line="{strand.pk}">'
        for at, strand in enumerate(layout.strands)
    }
    head = next(at for at, row in enumerate(layout.rows) if row.stop == Stop.HEAD)
    for at, row in enumerate(layout.rows):
        passing = [strand for strand in layout.strands if strand.top <= at <= strand.bottom]
        edge = max((xs[strand] for strand in passing), default=0)
        height = SHORT_ROWS.get(row.stop, ROW)
        # A parent is drawn over what forks from it.
        parts = [f"{opening[s]}{_stroke(s, row, at, head, xs)}</g>" for s in reversed(passing)]
        if row.stop == Stop.STRETCH:
            # It grows from the line only if that is alone here. Otherwise it may be any line's.
            x = MARGIN if passing == layout.strands[:1] else edge + MARGIN
            parts.insert(0, f'<g transform="translate({x} {height // 2})">{SIGNS[row.stop]}</g>')
            edge = x + MARGIN
        elif row.stop != Stop.FORK:
            x = xs[row.strands[0]]
            leader = f'<path class="leader" d="M0 0h{edge - x + 9}"/>' if x < edge else ""
            place = f'<g transform="translate({x} {height // 2})">{leader}{SIGNS[row.stop]}</g>'
            parts.append(f"{opening[row.strands[0]]}{place}</g>")
        box = f"0 0 {edge + MARGIN} {height}"
        yield SafeString(f'<svg viewBox="{box}" aria-hidden="true">{"".join(parts)}</svg>')


def _stroke(strand: Strand, row: Row, at: int, head: int, xs: dict[Strand, int]) -> str:
    x, height = xs[strand], SHORT_ROWS.get(row.stop, ROW)
    middle = height // 2
    if row.stop != Stop.FORK:
        top, bottom = middle if at == strand.top else 0, middle if at == strand.bottom else height
    elif at == strand.top and strand.parent:
        start = xs[strand.parent]
        return f'<path d="M{start} 0C{start} {middle + 5} {x} {middle - 5} {x} {height}"/>'
    else:
        top, bottom = 0, 0 if at == strand.bottom else height
    # Past the head, the current line is only what Redo would bring back.
    read = bottom if strand.parent or at < head else middle if at == head else top
    solid = f'<path d="M{x} {top}V{read}"/>' if read > top else ""
    return solid + (f'<path class="ahead" d="M{x} {read}V{bottom}"/>' if bottom > read else "")


def overview(
    marks: list[Mark], head: int, tip: int, length: int, window: tuple[int, int] | None
) -> SafeString:
    """The whole story to scale, with a bar wherever storylines part, taller where more do."""

    def x(turn: int) -> float:
        return 100 * max(turn - 1, 0) / max(length - 1, 1)

    bins = min(BINS, max(length - 1, 1))
    scale = bins / max(length - 1, 1)
    forks = Counter(round((m.turn - 1) * scale) for m in marks if isinstance(m, Fork))
    saves = {round((m.turn - 1) * scale) for m in marks if not isinstance(m, Fork)}
    most = max(4, max(forks.values(), default=0))

    def line(kind: str, left: float, right: float, top: float = 30, bottom: float = 30) -> str:
        return f'<line class="{kind}" x1="{left:.1f}%" x2="{right:.1f}%" y1="{top}" y2="{bottom}"/>'

    def upright(kind: str, place: int, top: float, bottom: float) -> str:
        return line(kind, 100 * place / bins, 100 * place / bins, top, bottom)

    parts = []
    if window:
        left, right = x(min(window[0], length)), x(min(window[1], length))
        box = f'x="{left:.1f}%" width="{max(right - left, 0.1):.1f}%" y="3" height="37"'
        parts.append(f'<rect class="window" {box}/>')
    parts += [upright("forks", at, round(24 - 19 * sqrt(n / most)), 25) for at, n in forks.items()]
    parts += [upright("saves", at, 36, 40) for at in saves]
    parts += [line("axis", 0, 100), line("ahead", x(head), x(tip)), line("read", 0, x(head))]
    parts.append(f'<circle cx="{x(head):.1f}%" cy="30" r="5"/>')
    return SafeString(f'<svg height="44" aria-hidden="true">{"".join(parts)}</svg>')
