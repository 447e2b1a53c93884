import json
import random
from pathlib import Path

import jsonschema
import pytest
from django.apps import apps
from hypothesis import HealthCheck, Phase, settings
from hypothesis.stateful import run_state_machine_as_test

from bundles import bundle
from bundles.builder import Builder
from bundles.document import ROOT
from bundles.exporting import export_story
from bundles.storing import store_story
from memory.recall import indexing
from memory.recall.models import Piece
from memory.world import state
from stories.models import Branch, CastMember, Passage, Story
from storyteller.household.owner import owner
from tests.bundles.helpers import HEALTH, bring, full_story, unzipped
from tests.factories import Player, build_story
from tests.stories.test_random_play import Game

pytestmark = pytest.mark.django_db

HERE = Path(__file__).parent
SCHEMA = HERE.parents[1] / "docs" / "bundle.schema.json"

# Each model whose rows must come back the same: the way to its story, and the fields that may not.
CARRIED = {
    "stories.Story": ("pk", "version binned_at"),
    "stories.Branch": ("story", ""),
    "stories.Passage": ("story", "made_by made_as"),  # See test_players.py.
    "stories.Wording": ("passage__story", ""),
    "stories.SavePoint": ("story", ""),
    "stories.Head": ("story", "version revision played_at"),
    "stories.LineStep": ("story", ""),
    "stories.Picture": ("story", ""),
    "stories.CastMember": ("story", "version member character"),  # See tests/pictures.
    "stories.Portrait": ("of__story", ""),
    "summaries.Summary": ("story", "version"),
    "recall.Memory": ("story", "version indexed"),
    "recall.Document": ("story", ""),
    "lore.Card": ("story", "version"),
    "world.World": ("story", ""),
    "world.Record": ("passage__story", ""),
    "direction.Answer": ("story", ""),
    "direction.Suggestion": ("story", ""),
    "direction.Interval": ("story", ""),
    "painting.Art": ("story", "told_of version"),
    "household.StoryNarrator": ("story", "model server trained_context version"),
}
DERIVED = {"lore.Trigger", "recall.Piece", "recall.Shelf", "world.Snapshot"}
LEFT_BEHIND = {"stories.Narration", "household.HouseholdNarrator", "painting.PictureServer"}
# These name members, who belong to one household.
LEFT_BEHIND |= {"stories.StoryShare", "stories.ScenarioShare"}
LEFT_BEHIND |= {"household.Invitation", "household.WrongPassword"}
APPS_LEFT_BEHIND = {"narration", "admin", "auth", "contenttypes", "sessions"}
LEFT_BEHIND |= {"stories.WaitingPicture", "painting.Commission"}
LEFT_BEHIND |= {"stories.HiddenScenario"}
TESTED_APART = {"stories.Scenario", "stories.Character"}


def carried_fields(label):
    fields = apps.get_model(label)._meta.concrete_fields
    return [field for field in fields if field.name not in ("id", *CARRIED[label][1].split())]


def rows(story):
    """Straight from the tables, with positions in place of ids."""
    names = {Story: {story.pk: 0}}
    for model in (Passage, Branch, CastMember):
        ids = model.objects.filter(story=story).order_by("pk").values_list("pk", flat=True)
        names[model] = {pk: position for position, pk in enumerate(ids)}

    def plain(row, field):
        value = getattr(row, field.attname)
        is_named = value is not None and field.related_model in names
        return names[field.related_model][value] if is_named else value

    found = {}
    for label, (way, _) in CARRIED.items():
        own = apps.get_model(label).objects.filter(**{way: story.pk})
        table = [{field.name: plain(row, field) for field in carried_fields(label)} for row in own]
        found[label] = sorted(table, key=repr)
    return found


def carried(story):
    exported = export_story(story, "bundle").data
    copy = bring(exported).target
    assert copy.pk != story.pk
    assert export_story(copy, "bundle").data == exported
    return copy


def test_every_model_is_carried_or_is_known_to_stay_behind():
    ours = {m._meta.label for m in apps.get_models() if m._meta.app_label not in APPS_LEFT_BEHIND}
    assert ours == {*CARRIED, *DERIVED, *LEFT_BEHIND, *TESTED_APART}


def test_the_full_story_gives_every_carried_field_a_value():
    """So a new field fails here, and then in the round trip, until it is carried or listed."""
    tables = rows(full_story())
    unused = [
        f"{label}.{field.name}"
        for label in CARRIED
        for field in carried_fields(label)
        if all(row[field.name] == field.get_default() for row in tables[label])
    ]
    assert unused == []


def test_a_bundle_holds_what_was_chosen_and_what_a_model_made():
    story = full_story()
    assert rows(carried(story)) == rows(story)


def test_an_import_opens_where_the_export_stood_and_can_redo_what_it_could():
    player = Player(carried(full_story()))

    assert player.transcript[-2:] == ["d", "D"]
    assert state.at(player.now.line).value(HEALTH) == 3
    player.redo()
    assert player.transcript[-1] == "E" and not player.can_redo
    player.restore(player.story.save_points.get())
    assert player.transcript == ["The lamp is lit.", "a", "A, corrected", "b", "B"]


def test_indexes_are_rebuilt():
    def listed(story):
        return sorted(Piece.objects.filter(story=story, listed=True).values_list("depth", "terms"))

    story = full_story()
    copy = carried(story)
    while indexing.index(story.pk):
        pass

    assert listed(copy) == listed(story)
    assert any("anvil" in terms for _, terms in listed(copy))
    assert copy.cards.get(title="Mara").triggers.count() == 1


class CarriedGame(Game):
    def teardown(self):
        if hasattr(self, "player"):
            story = self.player.story
            copy = carried(story)
            before, after = rows(story), rows(copy)
            assert after.pop("world.World") and not before.pop("world.World")
            assert after == before


def test_any_played_story_comes_back_the_same():
    options = settings(
        max_examples=10,
        stateful_step_count=35,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.generate],
    )
    run_state_machine_as_test(CarriedGame, settings=options)


@pytest.mark.parametrize("seed", range(8))
def test_any_tree_of_parents_becomes_storylines_that_can_be_played(seed):
    chance, tree = random.Random(seed), Builder()
    for number in range(1, 30):
        parent = chance.randrange(max(ROOT, number - 5), number)
        kind = chance.choice(["do", "narration", "narration"])
        added = tree.add(parent, kind, f"p{number}", last_read=chance.random() < 0.2)
        if chance.random() < 0.1:
            tree.storyline(added, f"From {number}")
    player = Player(store_story(tree.story("Any", head=chance.randrange(1, 30)), owner()))

    start = player.now.head.passage
    for branch in player.kept:
        if branch in player.kept:  # Reopening a fork may have reopened what it forked from.
            player.reopen(branch)
            assert branch not in player.kept
    player.go_to(start)
    player.send("onward", reply="Onward.")
    while kept := player.kept:
        player.discard(chance.choice(kept))

    assert Player(carried(player.story)).transcript == player.transcript


def test_five_thousand_nested_forks_import_and_play(django_assert_max_num_queries):
    exported = export_story(build_story(5001, forks=5000), "bundle").data
    with django_assert_max_num_queries(150):
        player = Player(bring(exported).target)

    player.send("on", reply="On.")
    player.reopen(player.story.branches.earliest("pk"))
    assert len(player.transcript) == 3 and player.story.branches.count() == 5001


def test_the_documented_schema_is_current_and_fits_a_bundle():
    schema = json.loads(SCHEMA.read_text())
    assert schema == json.loads(json.dumps(bundle.schema()))
    members = unzipped(export_story(full_story(), "bundle").data)
    for name in ("storyteller.json", "story.json"):
        jsonschema.validate(json.loads(members[name]), schema)
