import json

from memory.world import chores, recording, state
from memory.world import events as e
from memory.world.checking import Check
from memory.world.models import Record, World
from memory.world.trackers import Tracker
from storyteller.engines import Choice, Kind, Sampling
from storyteller.household.narrator import Narrator
from storyteller.narration import fitting, prompt
from tests.factories import Player

GOLD = Tracker("gold", "Gold")
AGREES = {e.Reached: "You enter", e.Gained: "You take", e.Lost: "You drop", e.Met: "a person"}


def agreeing(claim):
    if isinstance(claim, e.Changed):
        return "up" if claim.by > 0 else "down"
    return AGREES.get(type(claim), "stated")


class Keeper(Player):
    """A player, and a stand-in for the model that reads each turn."""

    @property
    def world(self):
        return state.at(self.now.line)

    @property
    def gold(self):
        return self.world.value(GOLD)

    def names(self, section):
        return [entry.name for entry in self.world.section(section).values()]

    def track(self, *trackers):
        recording.define(World.of(self.story.pk), trackers)

    def fix(self, *events):
        return self.do(recording.adjust, events)

    def jobs(self, window_depth=1):
        return list(chores.due(self.now.line, window_depth, 3000, lambda text: len(text) // 4))

    def read(self, check=agreeing, **answer):
        """Answer the first question that is due, and the checks that follow from it."""
        job = self.jobs()[0]
        job.finish(json.dumps(answer), cut=False)
        while (jobs := self.jobs()) and isinstance(jobs[0].step, Check):
            jobs[0].finish(json.dumps(check(jobs[0].step.claim)), cut=False)
        return job.anchor

    def turn(self, text, check=agreeing, **answer):
        self.send("Go on.", reply=text)
        return self.read(check, **answer)

    def earn(self, amount):
        return self.turn(f"You gain {amount} gold.", changes={"Gold": amount})

    def suggestions(self, passage):
        return e.decode(Record.objects.get(pk=passage.pk).suggestions)

    def prompt(self, context=4096):
        narrator = Narrator(Choice(Kind.OLLAMA, "m", context=context), 100, Sampling(), None, None)
        built = fitting.build_and_keep(
            prompt.Ask(self.now.head.passage, narrator, context, ahead=True)
        )
        return "\n".join(message.content for message in built.messages)

    def outrun_the_window(self):
        for number in range(14):
            recording.record(self.send("On.", reply=f"Mile {number}. " + "Rain falls. " * 90), [])
