import hashlib
import io
import json
import zipfile

from PIL import Image

from bundles.document import File
from bundles.importing import import_files
from memory.direction.models import Answer, Interval, Suggestion
from memory.lore import cards
from memory.lore.models import Card
from memory.recall import memories, sources
from memory.recall.models import Memory
from memory.summaries.models import Summary
from memory.world import events, trackers
from memory.world.models import Record, World
from stories.models import CastMember
from stories.pictures import cast, covers, scenes
from stories.pictures.cleaning import clean
from storyteller.household.models import StoryNarrator
from storyteller.household.owner import owner
from storyteller.painting.models import Art
from tests.factories import Player, new_story

HEALTH = trackers.Tracker("hp", "Health", initial=10, most=10, bands=(trackers.Band(0, 5, "low"),))


def bring(data, name="story.zip", **options):
    (result,) = import_files([File(name, data)], owner(), **options)
    return result


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(members, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return packed.getvalue()


def sealed(parts, version=1):
    """A bundle of these parts, with a manifest that is right."""
    listed = [
        {"name": name, "length": len(data), "sha256": hashlib.sha256(data).hexdigest()}
        for name, data in parts.items()
    ]
    manifest = {"format": "storyteller-bundle", "version": version, "parts": listed}
    return zipped({"storyteller.json": json.dumps(manifest), **parts})


def picture(size=(60, 90), format="PNG", **options):
    encoded = io.BytesIO()
    Image.linear_gradient("L").resize(size).convert("RGB").save(encoded, format, **options)
    return encoded.getvalue()


def full_story():
    """Played so that everything a bundle carries has a value other than its default."""
    setup = {"premise": "A rock.", "instructions": "Be brief.", "persona": "The keeper."}
    player = Player(new_story("The lamp is lit.", authors_note="Fog, 霧.", language="en", **setup))
    story = player.story
    player.play("a", "b")
    player.save_point("Before the storm")
    player.undo()
    player.play("c")
    player.retry(reply="C, again")
    player.correct("A", "A, corrected", everywhere=True)
    adjusted = player.adjust("Health is 3.")
    player.play("d", "e")
    player.undo()
    story.branches.filter(left_depth__isnull=False).update(name="The calm way")
    early, kept = player.passage("A, corrected"), player.passage("B")

    lore = {"keys": ["Mara"], "secondary_keys": ["boat"], "logic": "none", "priority": 3}
    cards.add(story, [Card(title="Mara", kind="person", text="A pilot.", notes="Mine.", **lore)])
    cards.add(story, [Card(title="Tides", text="They lie.", enabled=False, always_on=True)])
    sources.add(story, "Almanac", "The spring tide comes on Thursday.")
    marks = {"is_rollup": True, "edited": True, "flagged": True, "rebuild": "due", "read_to": 4}
    span = {"first_depth": 1, "first_turn": 1, "depth": kept.depth, "turn": kept.turn}
    Summary.objects.create(story=story, anchor=kept, text="So far, calm.", **span, **marks)
    memories.distil(early, 1, ["The key is under the anvil."])
    memories.save(Memory(story=story, text="The keeper is deaf.", pinned=True))
    memories.save(Memory(story=story, anchor=kept, text="A false alarm.", forgotten=True))
    definitions = trackers.encode([HEALTH])
    World.objects.create(story=story, definitions=definitions, extracts=False, corrected=[3])
    Record.objects.create(passage=adjusted, events=events.encode([events.Set("hp", 3)]))
    offered, claimed = events.encode([events.Met("Mara")]), events.encode([events.Lost("oar")])
    Record.objects.create(
        passage=kept,
        suggestions=offered,
        claims=claimed,
        status="unchecked",
        sound=False,
        owed=True,
    )
    anchor = {"story": story, "anchor": early, "depth": early.depth}
    Answer.objects.create(direction="Bring a ship.", of_take=True, **anchor)
    Suggestion.objects.create(asked=True, directions=["Bring a ship.", "Sleep."], **anchor)
    Interval.objects.create(story=story, turns=12)
    sampling = {"temperature": 0.5, "top_p": 0.9, "top_k": 5, "min_p": 0.1, "repeat_penalty": 1.2}
    Art.objects.create(story=story, style="ink wash", gap=7)
    StoryNarrator.objects.create(story=story, context=2048, reply_length=99, **sampling)
    _illustrate(story, early, kept)
    return story


def _illustrate(story, early, kept):
    one, two, three = (clean(picture((60, height))) for height in (40, 60, 90))
    scenes.attach(early, one, alt="A first try.", prompt="A lamp, in oils", seed=7)
    scenes.attach(early, two, alt="A lamp.")
    scenes.attach(kept, three)
    covers.set_cover(story, one)
    mara = CastMember(story=story, name="Mara", appearance="Grey braids.")
    cast.give_portrait(mara, two, prompt="Mara, in oils", seed=8)
    cast.give_portrait(mara, three)
    cast.give_portrait(cast.played_by(story, story.owner_id), one)
