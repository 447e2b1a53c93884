"""The `{{macros}}` of character cards. They are filled in once, the same way every time."""

import random
import re

from django.utils.translation import gettext as _

from bundles.foreign.fields import Account

NESTING = 4

_MACRO = re.compile(r"\{\{([^{}]*)\}\}|<(bot|char|user)>", re.IGNORECASE)
_NAME = re.compile(r"\s*(//|\w*)\s*(::|:)?(.*)", re.DOTALL)
_DICE = re.compile(r"(?:(\d{1,2})?d)?([1-9]\d{0,5})([+-]\d{1,6})?", re.IGNORECASE)
_SILENT = ("//", "comment", "hidden_key", "original", "trim", "noop")
# Private-use marks stand for the names until the end, so that braces in a name are left alone.
_CHARACTER, _PLAYER = "\U000f0001", "\U000f0002"


def fill(text: str, character: str, player: str, account: Account) -> str:
    if not _MACRO.search(text):
        return text
    dice = random.Random(text)
    for _depth in range(NESTING):
        text, before = _MACRO.sub(lambda macro: _value(macro, dice), text), text
        if text == before:
            break
    if _MACRO.search(text):
        account.say_once(_("Macros that only the other app knows were left as they are written."))
    return text.replace(_CHARACTER, character).replace(_PLAYER, player).strip()


def _value(macro: re.Match[str], dice: random.Random) -> str:
    parts = _NAME.fullmatch(macro[1] or macro[2] or "")
    assert parts  # Every part of the pattern is optional.
    name, colons, rest = parts[1].lower(), parts[2], parts[3].strip()
    if name in ("char", "bot", "user") and not rest:
        return _PLAYER if name == "user" else _CHARACTER
    if name in _SILENT:
        return ""
    if name == "newline":
        return "\n"
    if name == "reverse":
        return rest[::-1]
    if name in ("random", "pick") and rest:
        apart = "::" if colons == "::" and "::" in rest else r"(?<!\\),"
        return dice.choice(re.split(apart, rest)).replace("\\,", ",").strip()
    if name == "roll" and (roll := _DICE.fullmatch(rest)):
        throws = dice.choices(range(1, int(roll[2]) + 1), k=int(roll[1] or 1))
        return str(sum(throws) + int(roll[3] or 0))
    return macro[0]
