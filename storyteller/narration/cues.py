"""Our own words between a story's passages. In English, they would pull a model into English."""

from dataclasses import dataclass

from stories import languages


@dataclass(frozen=True)
class Cues:
    # Asked a question, a small model answers the player. Given only a move, it goes on as them.
    begin: str
    and_then: str
    carry_on: str
    say: str = '"'
    story: str = ""  # With none, the player's words are followed by `carry_on`.


ENGLISH = Cues(
    "The story begins. Where am I, and what is happening?",
    "What happens?",
    "Continue the story.",
    say='I say: "',
    story="This happens next. Tell on from it:\n",
)
NATIVE = {
    "ar": Cues("تبدأ القصة. أين أنا، وماذا يحدث؟", "ماذا يحدث؟", "تابع القصة."),
    "de": Cues(
        "Die Geschichte beginnt. Wo bin ich, und was geschieht?",
        "Was geschieht?",
        "Erzähl die Geschichte weiter.",
    ),
    "es": Cues(
        "Empieza la historia. ¿Dónde estoy y qué pasa?", "¿Qué pasa?", "Continúa la historia."
    ),
    "fr": Cues(
        "L'histoire commence. Où suis-je, et que se passe-t-il ?",
        "Que se passe-t-il ?",
        "Continue l'histoire.",
    ),
    "he": Cues("הסיפור מתחיל. איפה אני, ומה קורה?", "מה קורה?", "המשך את הסיפור."),
    "it": Cues(
        "La storia comincia. Dove sono, e cosa succede?", "Cosa succede?", "Continua la storia."
    ),
    "ja": Cues("物語が始まる。私はどこにいて、何が起きている？", "どうなる？", "物語を続けて。"),
    "ko": Cues(
        "이야기가 시작된다. 나는 어디에 있고, 무슨 일이 일어나고 있지?",
        "무슨 일이 일어나지?",
        "이야기를 계속해 줘.",
    ),
    "nl": Cues(
        "Het verhaal begint. Waar ben ik, en wat gebeurt er?",
        "Wat gebeurt er?",
        "Vertel het verhaal verder.",
    ),
    "pl": Cues(
        "Opowieść się zaczyna. Gdzie jestem i co się dzieje?", "Co się dzieje?", "Opowiadaj dalej."
    ),
    "pt": Cues(
        "A história começa. Onde estou, e o que acontece?",
        "O que acontece?",
        "Continue a história.",
    ),
    "ru": Cues(
        "История начинается. Где я и что происходит?", "Что происходит?", "Продолжай историю."
    ),
    "uk": Cues(
        "Історія починається. Де я і що відбувається?", "Що відбувається?", "Продовжуй історію."
    ),
    "zh-hant": Cues("故事開始。我在哪裡，發生了什麼？", "接下來發生了什麼？", "繼續講故事。"),
    "zh": Cues("故事开始。我在哪里，发生了什么？", "接下来发生了什么？", "继续讲故事。"),
}


def cues_in(code: str) -> Cues:
    base, name = code.partition("-")[0], languages.name(code)
    if base == "en" or not name:
        return ENGLISH
    named = Cues(f"{ENGLISH.begin} {write_in(code)}", "", f"{ENGLISH.carry_on} {write_in(code)}")
    return NATIVE.get(code) or NATIVE.get(base, named)


def write_in(code: str) -> str:
    """For the end of a question that is asked in English."""
    name = languages.name(code)
    return f"Write in {name}." if name and name != "English" else ""
