"""The language of a story: the one that is set for it, or else the one that it is written in."""

import re
from collections import Counter
from functools import cache, lru_cache

from django.conf.locale import LANG_INFO

CODE = r"^([a-z]{2,3}(-[a-z0-9]{2,8})?)?$"
SAMPLE = 400  # Characters.
VARIANTS = ("pt-br", "zh-hans", "zh-hant")  # Other regions differ too little to offer.

# The first that fits. A script that several languages share needs letters that only one has.
SCRIPTS = [
    (code, re.compile(script), re.compile(telltale))
    for code, script, telltale in (
        ("ja", r"[\u3041-\u30ff\u4e00-\u9fff]", r"[\u3041-\u30fa]"),
        ("ko", r"[\uac00-\ud7a3]", ""),
        ("zh-hant", r"[\u4e00-\u9fff]", "[們這個來說為時對會過還開門見裡燈]"),
        ("zh-hans", r"[\u4e00-\u9fff]", ""),
        ("he", r"[\u05d0-\u05ea]", ""),
        ("ur", r"[\u0621-\u06d3]", "[ٹڈڑںے]"),
        ("fa", r"[\u0621-\u06d3]", "[پچژگکی]"),
        ("ar", r"[\u0621-\u06d3]", ""),
        ("be", r"[\u0400-\u04ff]", "ў"),
        ("kk", r"[\u0400-\u04ff]", "[әғқңұ]"),
        ("uk", r"[\u0400-\u04ff]", "[іїє]"),
        ("ru", r"[\u0400-\u04ff]", "[ыэё]"),
        ("el", r"[\u0386-\u03ce]", ""),
        ("hi", r"[\u0900-\u097f]", "है|में"),
        ("th", r"[\u0e01-\u0e5b]", ""),
    )
]
SMALL_WORDS = {
    code: frozenset(words.split())
    for code, words in {
        "en": "the and you your is are of to with it in a an that was has from at on i who",
        "fr": "le la les des du de et est une un vous tu je dans qui que sur pas au il elle en",
        "es": "el la los las del de y es una un en que con por tu se su al está hay eres",
        "ca": "el la els les del de i és una un en que amb per al hi ets teu seva",
        "pt": "o a os as do da de e é uma um em no na que com você não seu sua ao",
        "it": "il la le gli di del della e è una un in che con non sei nel si tuo per",
        "de": "der die das den dem und ist ein eine einen du ich nicht mit im in auf sie zu",
        "nl": "de het een en is je jij ik niet met van op in dat naar zijn bent",
        "sv": "och är en ett det du jag inte med på som av till att i den",
        "pl": "i w z na się nie jest że do to jesteś przez od ale",
        "tr": "bir ve bu ile için çok sen ben ama gibi değil",
    }.items()
}
LEAD = 2  # Small words more than any other language has.


def of(chosen: str, *texts: str) -> str:
    """The chosen code, or else that of the first text whose language is plain. Or nothing."""
    return chosen or next(filter(None, (_guess(text[:SAMPLE]) for text in texts)), "")


def name(code: str) -> str:
    """In English, for a model. Empty if it is not known."""
    return str(_about(code).get("name", ""))


def direction(code: str) -> str:
    """For a `dir` attribute."""
    return {True: "rtl", False: "ltr", None: "auto"}[_about(code).get("bidi")]  # type: ignore[index]


@cache
def choices() -> list[tuple[str, str]]:
    """Each by its own name, so that whoever speaks it can find it."""
    codes = (code for code in LANG_INFO if "-" not in code or code in VARIANTS)
    named = [(code, str(_about(code)["name_local"])) for code in codes]
    return sorted(((code, own[0].upper() + own[1:]) for code, own in named), key=lambda c: c[1])


def _about(code: str) -> dict[str, object]:
    known = (LANG_INFO[each] for each in (code, code.partition("-")[0]) if each in LANG_INFO)
    return next((dict(about) for about in known if "name" in about), {})


@lru_cache(maxsize=512)
def _guess(text: str) -> str:
    """It would rather say nothing than be wrong."""
    text = text.lower()
    words = re.findall(r"[^\W\d_]+", text)
    letters = sum(map(len, words))
    for code, script, telltale in SCRIPTS:
        if len(script.findall(text)) * 2 > letters and telltale.search(text):
            return code
    counts = Counter({code: len(small.intersection(words)) for code, small in SMALL_WORDS.items()})
    (best, most), (_, next_most) = counts.most_common(2)
    return best if most >= next_most + LEAD else ""
