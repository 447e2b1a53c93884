"""A landscape for a story that has no cover. The same seed always draws the same one."""

from collections.abc import Callable
from functools import lru_cache
from random import Random

from django.utils.safestring import SafeString

WIDTH, HEIGHT = 120, 168
# The top of the sky, the horizon, the sun or moon, and the nearest ground.
LIGHTS = (
    ("2b2450", "e58c6a", "ffe3b0", "1d1733"),
    ("0f2a43", "5b9bb0", "f3f0d7", "0a1826"),
    ("7a3524", "f2bb6b", "fff3d1", "331512"),
    ("173b35", "b5cc8e", "fbf6d5", "0d211e"),
    ("4a1f3d", "e79a9a", "ffe9dc", "24101f"),
    ("121633", "6a64a8", "f1ecff", "0b0d1f"),
    ("35566e", "f0d9b0", "fffaf0", "1c2a35"),
)
RIDGES = (98, 114, 130, 148)


def _peaks(chance: Random, y: int) -> str:
    points, x, up = [], -chance.randint(0, 20), chance.random() < 0.5
    while x < WIDTH + 30:
        points.append(f"L{x} {y - chance.randint(8, 24) if up else y + chance.randint(0, 6)}")
        x, up = x + chance.randint(13, 27), not up
    return "".join(points)


def _hills(chance: Random, y: int) -> str:
    lean = chance.choice((-1, 1)) * chance.randint(14, 28)
    ends = [y + chance.randint(-7, 7) for _ in range(2)]
    return f"V{ends[0]}C40 {y - lean} 70 {y + lean} {WIDTH} {ends[1]}"


def _waves(chance: Random, y: int) -> str:
    half = (y - 70) // 6
    crest = f"q{half} {half * 0.8:.0f} {half * 2} 0"
    return f"L{-chance.randint(0, half * 2)} {y}" + crest * (WIDTH // (half * 2) + 2)


def _pines(chance: Random, y: int) -> str:
    trees, x = [f"L-6 {y + 4}"], -6
    while x < WIDTH:
        half = chance.randint(3, 6) + (y - 90) // 14
        tall = half * chance.randint(20, 30) // 10
        trees.append(f"l{half} -{tall}l{half} {tall}")
        x += half * 2
    return "".join(trees)


def _towers(chance: Random, y: int) -> str:
    roofs, x = [], 0
    while x < WIDTH:
        half = chance.randint(3, 7)
        spire = f"l{half} -{half * 2}l{half} {half * 2}"
        roofs.append(f"V{y - chance.randint(-4, 14)}")
        roofs.append(spire if half < 6 and chance.random() < 0.4 else f"h{half * 2}")
        x += half * 2
    return "".join(roofs)


LANDS: tuple[Callable[[Random, int], str], ...] = (_peaks, _waves, _pines, _hills, _towers)


@lru_cache(maxsize=256)
def drawn_cover(seed: int) -> SafeString:
    """Seven lights and five lands, so neighbours differ in both, and a pair comes round in 35."""
    chance, land = Random(seed), LANDS[seed % len(LANDS)]
    sky, horizon, sun, ground = LIGHTS[seed % len(LIGHTS)]
    x, y, radius = chance.randint(28, 92), chance.randint(48, 76), chance.randint(10, 19)
    stars = "".join(f"M{chance.randint(9, 111)} {chance.randint(9, 58)}h0" for _ in range(12))
    ridges = "".join(
        f'<path d="M0 {HEIGHT}{land(chance, top)}V{HEIGHT}z" '
        f'fill="#{_between(horizon, ground, (at + 1.4) / (len(RIDGES) + 0.4))}"/>'
        for at, top in enumerate(RIDGES)
    )
    return SafeString(
        f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" preserveAspectRatio="xMidYMid slice" '
        f'aria-hidden="true"><linearGradient id="sky-{seed}" x2="0" y2=".62">'
        f'<stop stop-color="#{sky}"/><stop offset="1" stop-color="#{horizon}"/></linearGradient>'
        f'<rect width="{WIDTH}" height="{HEIGHT}" fill="url(#sky-{seed})"/>'
        f'<path d="{stars}" stroke="#{sun}" stroke-width="1.1" stroke-linecap="round" '
        f'opacity=".7"/><g fill="#{sun}"><circle cx="{x}" cy="{y}" r="{radius + 8}" opacity=".14"/>'
        f'<circle cx="{x}" cy="{y}" r="{radius}"/></g>{ridges}</svg>'
    )


def _between(first: str, second: str, share: float) -> str:
    channels = zip(bytes.fromhex(first), bytes.fromhex(second), strict=True)
    return bytes(round(a + (b - a) * share) for a, b in channels).hex()
