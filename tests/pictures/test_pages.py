import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from memory.cast import in_scene, meant
from memory.world import events
from memory.world.models import Record
from stories import characters
from stories.models import CastMember, Picture, Portrait, Story, WaitingPicture
from stories.pictures import cast, files, scenes, waiting
from storyteller.household import members
from storyteller.household.owner import owner
from tests.bundles.helpers import full_story
from tests.factories import Player
from tests.household.family import QUICK_HASHER, householder, member, phone
from tests.pictures.helpers import cleaned, digest, look, on_disk, opened, post, upload

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def player():
    player = Player()
    player.play("a")
    return player


@pytest.fixture
def dialog(player):
    return f"passages/{player.passage('A').pk}/pictures/"


@pytest.fixture
def sam(player, settings):
    settings.PASSWORD_HASHERS = QUICK_HASHER
    householder()
    sam = member("Sam")
    player.story.shares.create(member=sam, may_play=True)
    return sam


def shown():
    return Picture.objects.get(shown=True).digest


def test_earlier_pictures_are_kept_and_can_be_shown_again_or_removed(client, player, dialog):
    for colour in ("red", "green", "blue"):
        post(client, player.story, dialog, file=upload(colour))
    first = Picture.objects.order_by("pk").first()
    assert shown() == digest("blue")
    post(client, player.story, dialog, show=first.pk)
    assert shown() == digest("red")
    post(client, player.story, dialog, discard=first.pk)
    assert shown() == digest("blue") and on_disk() == {digest("green"), digest("blue")}


def test_a_description_stays_text_and_a_stale_one_is_refused_and_kept(client, player, dialog):
    picture = scenes.attach(player.passage("A"), cleaned())
    words = '"><b>A lamp'
    post(client, player.story, dialog, picture=picture.pk, was="", alt=words)
    for path in ("", "pictures/", f"pictures/{picture.pk}/", dialog):
        page = look(client, player.story, path)
        assert page.css_first("img").attributes["alt"] == words and not page.css("b")

    stale = post(client, player.story, dialog, picture=picture.pk, was="", alt="Mine")

    assert "changed somewhere else" in stale.text and "Mine</textarea>" in stale.text
    assert Picture.objects.get().alt == words


@pytest.mark.parametrize("path", ["", "cover/", "pictures/for-move/", "cast/new/"])
def test_an_upload_that_is_no_picture_says_so_and_changes_nothing(client, player, dialog, path):
    bad = SimpleUploadedFile("<i>.png", b"<svg/>")
    answer = post(client, player.story, path or dialog, file=bad, name="Mara", version=0)

    assert "“&lt;i&gt;.png” was not used. It is an SVG" in answer.text
    assert not any(model.objects.exists() for model in (Picture, CastMember, WaitingPicture))
    assert not on_disk() and not Story.objects.get().cover


def test_a_cover_is_uploaded_taken_from_the_gallery_and_removed(client, player):
    picture = scenes.attach(player.passage("A"), cleaned("blue"))
    for fields, cover in [
        ({"file": upload()}, digest("red")),
        ({"picture": picture.pk}, digest("blue")),
        ({"discard": 1}, ""),
    ]:
        post(client, player.story, "cover/", **fields)
        assert Story.objects.get().cover == cover
    assert on_disk() == {digest("blue")}
    assert post(client, Player().story, "cover/", picture=picture.pk).status_code == 404


def test_a_picture_is_offered_lazily_at_the_sizes_that_are_served(client, player):
    scenes.attach(player.passage("A"), cleaned(size=(1000, 500)))
    image = look(client, player.story).css_first(".plate img").attributes
    assert (image["width"], image["height"], image["loading"]) == ("1000", "500", "lazy")
    offers = dict(offer.split()[::-1] for offer in image["srcset"].split(", "))
    assert list(offers) == ["160w", "480w", "800w", "1000w"]
    for width, address in offers.items():
        answer = client.get(address)
        assert f"{opened(answer.content).width}w" == width and "private" in answer["Cache-Control"]


def test_knowing_a_hash_is_not_enough(player, sam):
    kept = scenes.attach(player.passage("A"), cleaned()).digest
    own = Player().story
    Story.objects.filter(pk=own.pk).update(owner=sam)

    def status(story):
        return phone(sam).get(f"{story.get_absolute_url()}{kept}.webp").status_code

    assert (status(player.story), status(own)) == (200, 404)
    player.story.shares.all().delete()
    assert status(player.story) == 404


def test_a_reader_opens_only_the_pictures_on_the_line(player, sam):
    player.story.shares.update(may_play=False)
    picture = scenes.attach(player.passage("A"), cleaned())
    address = f"{player.story.get_absolute_url()}pictures/{picture.pk}/"
    file, reader = f"{player.story.get_absolute_url()}{picture.digest}.webp", phone(sam)

    def seen():
        tiles = look(reader, player.story, "pictures/?others=1").css(".tile")
        return reader.get(address).status_code, reader.get(file).status_code, len(tiles)

    assert seen() == (200, 200, 1)
    player.undo()
    assert seen() == (404, 404, 0)


@pytest.mark.parametrize("harm", [lambda file: file.unlink(), lambda file: file.write_text("No.")])
def test_a_missing_or_damaged_file_breaks_no_page(client, harm):
    story = full_story()
    picture, mara = story.pictures.get(alt="A lamp."), story.cast.get(name="Mara")
    for each in on_disk():
        harm(files.path(each))
    dialogs = [f"passages/{picture.passage_id}/pictures/", f"cast/{mara.pk}/", "cover/"]
    for path in ("", f"pictures/{picture.pk}/", *dialogs):
        assert "file is missing" in look(client, story, path).text()
    assert not look(client, story, "pictures/").css("img")
    assert client.get(f"{story.get_absolute_url()}{picture.digest}.webp?w=160").status_code == 404


def test_someone_joins_the_cast_keeps_earlier_portraits_and_leaves(client, player):
    story, typed = player.story, {"name": "Mara", "appearance": "Grey braids."}
    post(client, story, "cast/new/", version=0, file=upload(), **typed)
    here = f"cast/{story.cast.get().pk}/"
    post(client, story, here, version=1, file=upload("blue"), **typed)
    assert story.cast.get().portrait == digest("blue")
    post(client, story, here, version=1, discard=Portrait.objects.last().pk, **typed)
    assert on_disk() == {story.cast.get().portrait} == {digest("red")}

    stale = post(client, story, here, version=0, name="Mara", appearance="Bald.")
    assert "changed somewhere else" in stale.text and "Bald." in stale.text
    assert "already has that name" in post(client, story, "cast/new/", version=0, name="mara").text
    assert story.cast.get().appearance == "Grey braids."

    post(client, story, f"{here}remove/")
    assert not story.cast.exists() and not on_disk()


def faces(client, story):
    moves = look(client, story).css(".by")
    return [(face := by.css_first(".face")) and face.attributes["src"][-75:-11] for by in moves]


def test_a_face_stays_with_its_character_when_a_player_goes_and_another_takes_it_up(
    player, sam, background
):
    story, ada = player.story, phone(owner())
    characters.enter(story.pk, sam)
    player.play("b")
    story.passages.filter(text="b").update(author=sam)
    post(ada, story, "cast/mine/", version=0, file=upload("red"))
    post(phone(sam), story, "cast/mine/", version=0, file=upload("blue"))
    assert faces(ada, story) == [digest("red"), digest("blue")]

    members.remove(sam, None)
    assert faces(ada, story) == [digest("red"), digest("blue")]

    post(ada, story, "character/", take_up=story.characters.get(name="Sam").pk)
    assert cast.played_by(story, story.owner_id).portrait == digest("blue")
    assert faces(ada, story) == [digest("red"), digest("blue")]


@pytest.mark.parametrize("has_character", [False, True])
def test_a_face_goes_with_a_removed_member_who_never_made_a_move(player, sam, has_character):
    if has_character:
        characters.enter(player.story.pk, sam)
    cast.give_portrait(cast.played_by(player.story, sam.pk), cleaned())
    player.story.cast.create(name="Mara")

    members.remove(sam, None)

    assert [someone.name for someone in player.story.cast.all()] == ["Mara"] and not on_disk()


def test_a_face_goes_with_a_character_that_is_left_before_its_first_move(player, sam, background):
    story = player.story
    cast.give_portrait(cast.played_by(story, sam.pk), cleaned())
    free = story.characters.create(name="Ivo", played_by="Bo")

    post(phone(sam), story, "character/", take_up=free.pk)

    assert story.characters.get(member=sam) == free and not story.cast.exists()


def test_a_guest_cannot_change_another_players_character(player, sam):
    persona = cast.played_by(player.story, player.story.owner_id)
    cast.give_portrait(persona, cleaned())
    for path in (f"cast/{persona.pk}/", f"cast/{persona.pk}/remove/"):
        answer = post(phone(sam), player.story, path, version=0, file=upload("blue"))
        assert "theirs to change" in answer.text
    assert CastMember.objects.get().portrait == digest("red")


def test_a_scene_holds_those_named_the_players_and_those_present_and_nobody_from_later(player):
    for name in ("Mara Voss", "Old Tom", "Ivo", "Will Voss", "Nell", "灯台守"):
        player.story.cast.create(name=name)
    player.story.cast.create(is_persona=True)
    Record.objects.create(passage=player.passage("A"), events=events.encode([events.Met("Ivo")]))
    player.send("I wave to Mara.", reply=(reply := "An old Voss will do. 灯台守が来た。"))
    player.send("I wait.", reply="Nell comes.")

    def names(text):
        return [someone.name for someone in in_scene(player.passage(text))]

    assert names(reply) == ["Mara Voss", "灯台守", "", "Ivo"]
    assert names("Nell comes.") == ["Nell", "", "Ivo"]
    assert list(meant(player.story.pk, ["mara", "Voss", "Mara’s father"])) == ["mara"]


def test_the_world_shows_the_faces_of_its_people(client, player):
    met = events.encode([events.Met("Mara"), events.Met("Ivo")])
    Record.objects.create(passage=player.passage("A"), events=met)
    cast.give_portrait(CastMember(story=player.story, name="Mara Voss"), cleaned())
    (face,) = look(client, player.story, "world/").css(".face")
    assert "Mara" in face.parent.text()


def test_a_removed_members_unsent_picture_goes_with_them(player, sam):
    waiting.choose(player.story.pk, sam.pk, cleaned())
    assert on_disk()
    members.remove(sam, None)
    assert not on_disk()
