"""How the narrator is told who plays. It is the same whoever is here, so the prompt holds still."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from django.utils.translation import gettext as _

from stories import languages
from stories.models import Kind, Passage, Story
from stories.players import Player, maker, must_choose, with_players
from storyteller.narration.cues import ENGLISH, Cues
from storyteller.narration.parts import Part, Section
from storyteller.narration.wording import MOVE, Voice, in_language

RULES = """\
You are the narrator of an interactive story with several players. Each plays one character. A \
line that starts with > and a name is what that character does or says, and "I" in it means that \
character. You tell what happens next.

Write only the story, in the language of its premise and its moves, in one or two short \
paragraphs. Call the players' characters by name, and use the present tense, unless the story is \
told otherwise. Show how the world and other characters respond to each move, and add something \
new. Never decide, speak or act for a player's character: not for {names}. Notes in [brackets] are \
true: keep to them, but never mention them."""

OPENERS: dict[str, str] = {
    Kind.DO: MOVE + "{name}: ",
    Kind.SAY: MOVE + '{name} says: "',
    Kind.STORY: "{name}'s player says that this happens next. Tell on from it:\n",
}
BEGIN = "The story begins. Where are they, and what is happening?"
# Asked only what happens, a small model answers as a player, or makes up the next one's speech.
AND_THEN = "\nNarrator, describe what {name} sees and hears next."


@dataclass(frozen=True)
class Cast(Voice):
    """The owner comes first. A story that one person plays has no cast."""

    players: tuple[Player, ...] = ()
    chosen_language: str = ""
    language: str = ""  # The chosen one, or else the premise's.

    def opener(self, passage: Passage) -> str:
        """What stands before a move, to say whose it is."""
        if not (self.players and passage.is_input):
            return ""
        return OPENERS[passage.kind].format(name=maker(passage, self.players).name)

    def and_then(self, passage: Passage, cues: Cues) -> str:
        if not (self.players and cues is ENGLISH):
            return super().and_then(passage, cues)
        return AND_THEN.format(name=maker(passage, self.players).name)

    def extra(self, passage: Passage) -> str:
        """At most, the words around a passage that a story played alone does not have."""
        opener = self.opener(passage)
        return opener and opener + self.and_then(passage, ENGLISH)

    def begin(self, cues: Cues) -> str:
        return BEGIN if self.players and cues is ENGLISH else cues.begin

    def stop(self) -> Sequence[str]:
        """A line that begins as a move does is the model playing someone's part."""
        names = (player.name for player in self.players if player.is_playing)
        return (*super().stop(), *(f"\n{name}{end}" for name in names for end in (":", " says:")))

    def introduce(self, fixed: list[Part]) -> list[Part]:
        """The start of the prompt, with rules for several players and who they are."""
        if not self.players:
            return fixed
        rules, *rest = fixed
        known = [player for player in self.players if not must_choose(player, self.players)]
        names = ", nor ".join(player.name for player in known if player.is_playing)
        rules = replace(rules, text=in_language(RULES, self.chosen_language).format(names=names))
        return [rules, *map(_introduction, known), *rest]


def with_cast(story_id: int) -> tuple[Story, Cast]:
    """If several play, the persona is the owner's character's, not all's."""
    story, players = with_players(story_id)
    if players:
        story.persona = ""
    return story, Cast(players, story.language, languages.of(story.language, story.premise))


def _introduction(player: Player) -> Part:
    if player.is_playing:
        text = f"\n\nA player's character: {player.name}."
    else:
        text = f"\n\n{player.name}'s player has left, so that character is yours to tell."
    label = _("%(member)s’s character") % {"member": player.member}
    text = f"{text} {player.description}".rstrip()
    return Part("system", Section.FIXED, text, label, _("In every prompt."))
