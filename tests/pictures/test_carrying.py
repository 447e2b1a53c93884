import base64
import json
import os
import sqlite3
import tracemalloc
from contextlib import closing

import pytest
from django.conf import settings
from PIL import Image, WebPImagePlugin
from selectolax.lexbor import LexborHTMLParser as Html

from bundles.document import BadFile, File, Opened
from bundles.exporting import FORMATS, export_story
from bundles.importing import import_files
from stories import characters
from stories.erasing import erase
from stories.models import Story
from stories.pictures import cast, cleaning, covers, files, scenes
from storyteller import home
from storyteller.household.owner import owner
from storyteller.upkeep import doctor
from storyteller.upkeep.backup import back_up
from storyteller.upkeep.restore import restore
from tests.bundles.foreign.examples import card, png
from tests.bundles.helpers import bring, full_story, sealed, unzipped, zipped
from tests.device import Device
from tests.factories import Player
from tests.household.family import QUICK_HASHER, member
from tests.pictures.helpers import cleaned, digest, on_disk, opened, plain

pytestmark = pytest.mark.django_db(transaction=True)


def forget_files():
    for each in on_disk():
        files.remove(each)


def parts_of(story):
    parts = unzipped(export_story(story, "bundle").data)
    del parts["storyteller.json"]
    return parts


def test_a_bundle_brings_every_file_byte_for_byte_to_a_household_that_has_none():
    exported = export_story(full_story(), "bundle").data
    before = {each: files.read(each) for each in on_disk()}
    forget_files()

    arrival = bring(exported)

    assert len(before) == 3 and {each: files.read(each) for each in on_disk()} == before
    assert "3 pictures" in arrival.account and not arrival.notes
    assert export_story(arrival.target, "bundle").data == exported


def test_players_faces_stay_with_their_characters(settings):
    settings.PASSWORD_HASHERS = QUICK_HASHER
    player, sam = Player(), member("Sam")
    story = player.story
    story.shares.create(member=sam, may_play=True)
    characters.enter(story.pk, sam)
    player.play("a")
    cast.give_portrait(cast.played_by(story, story.owner_id), cleaned("red"))
    cast.give_portrait(cast.played_by(story, sam.pk), cleaned("blue"))
    exported = export_story(story, "bundle").data

    copy = bring(exported).target

    assert cast.faces(copy) == {story.owner.username: digest("red"), "Sam": digest("blue")}
    assert export_story(copy, "bundle").data == exported


def test_a_bundle_that_only_names_a_stored_picture_does_not_get_it():
    arrival = bring(sealed({"story.json": parts_of(full_story())["story.json"]}))
    copy = arrival.target
    assert len(on_disk()) == 3 and "3 pictures were left out" in arrival.notes[0]
    assert not copy.cover and not copy.pictures.exists()
    assert [someone.portrait for someone in copy.cast.all()] == ["", ""]


def test_a_bundles_pictures_are_cleaned_or_left_out_like_any_upload():
    story = full_story()
    parts = parts_of(story)
    parts[f"pictures/{story.pictures.get(alt='A lamp.').digest}.webp"] = b"<svg/>"
    parts[f"pictures/{story.cover}.webp"] = plain("green")

    arrival = bring(sealed(parts))

    assert "1 picture was left out" in arrival.notes[0] and arrival.target.cover == digest("green")
    assert arrival.target.pictures.get(alt="A first try.").shown


def test_a_refused_bundle_leaves_no_file():
    members = unzipped(export_story(full_story(), "bundle").data)
    members[f"pictures/{max(on_disk())}.webp"] += b"Damage"
    erase(Story.objects.all())
    forget_files()
    assert "checksum" in str(bring(zipped(members)))
    assert not on_disk() and not Story.objects.exists()


@pytest.mark.parametrize(
    ("part", "field", "value"),
    [
        ("pictures", "passage", 999),
        ("pictures", "digest", "../../secret"),
        ("cast", "is_persona", True),
        ("cast", "character", 5),
    ],
)
def test_a_picture_or_cast_that_makes_no_sense_is_refused(part, field, value):
    parts = parts_of(full_story())
    story = json.loads(parts["story.json"])
    story[part][0][field] = value
    refusal = bring(sealed(parts | {"story.json": json.dumps(story).encode()}))
    assert isinstance(refusal, BadFile) and part in str(refusal)


def album():
    player = Player()
    for _ in range(60):
        noise = cleaning.encode(Image.effect_noise((600, 600), 60).convert("RGB"))
        scenes.attach(player.passage("The lamp is lit."), noise)
    return player.story


def test_a_large_bundle_is_downloaded_as_it_is_made_and_uploaded_whole(server):
    story = album()
    made = export_story(story, "bundle")
    with Device(server.url, story) as device:
        sent = device.http.get("export/?format=bundle")
        answer = device.http.post(f"{server.url}/import/", files={"files": sent.content})

    assert max(map(len, made.pieces())) < len(sent.content) / 2
    assert sent.content == made.data and "Content-Length" not in sent.headers
    assert "60 pictures" in answer.text and Story.objects.latest("pk").pictures.count() == 60


def test_a_bundles_clean_pictures_are_not_decoded(monkeypatch):
    exported, decoded = export_story(full_story(), "bundle").data, []
    monkeypatch.setattr(WebPImagePlugin.WebPImageFile, "load", decoded.append)

    assert "3 pictures" in bring(exported).account and not decoded


def test_a_bundled_picture_whose_pixels_are_broken_breaks_no_page_or_export(client):
    story, whole = full_story(), cleaning.encode(Image.effect_noise((1400, 64), 60))
    broken = whole[:30].ljust(len(whole), b"\xff")
    with pytest.raises(cleaning.BadPicture):
        cleaning.carried(broken)

    copy = bring(sealed(parts_of(story) | {f"pictures/{story.cover}.webp": broken})).target

    assert files.read(copy.cover) == broken and files.fitted(copy.cover, 160) is None
    assert client.get("/").status_code == 200
    assert all(export_story(copy, format).data for format in FORMATS)


def test_an_import_holds_one_picture_at_a_time(tmp_path):
    path = tmp_path / "bundle.zip"
    size = path.write_bytes(export_story(album(), "bundle").data)
    bring(export_story(Player().story, "bundle").data)  # Loads the code.

    with path.open("rb") as stream:
        tracemalloc.start()
        (arrival,) = import_files([Opened("bundle.zip", stream)], owner())
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()

    assert arrival.target.pictures.count() == 60 and peak < size / 3


def test_a_cards_picture_is_its_portrait_in_each_story(client):
    header = {"user_name": "Ada", "character_name": card()["data"]["name"], "chat_metadata": {}}
    chat = f'{json.dumps(header)}\n{{"is_user": false, "mes": "Hello."}}'.encode()
    dropped = [File("card.png", png(chara=card())), File("chat.jsonl", chat)]
    scenario, from_chat = (each.target for each in import_files(dropped, owner()))
    answers = {f"answer{n}": "Ada" for n in range(3)}
    assert client.post(scenario.get_absolute_url(), answers).status_code == 302

    for story in (from_chat, Story.objects.latest("pk")):
        someone = story.cast.get()
        assert someone.name == scenario.portrait_of != ""
        assert someone.portrait == story.cover == scenario.picture != ""


def test_books_hold_the_cover_and_the_shown_pictures_up_to_the_head():
    player = Player()
    player.play("a", "b")
    covers.set_cover(player.story, cleaned(size=(10, 10)))
    for width, text in enumerate(("a", "A", "A", "B"), 11):
        scenes.attach(player.passage(text), cleaned(size=(width, 10)), alt=f'"{text}" <&>\x01')
    player.undo()

    page = Html(export_story(player.story, "html").data).css("img")
    inline = [base64.b64decode(image.attributes["src"].partition(",")[2]) for image in page]
    book = unzipped(export_story(player.story, "epub").data)
    enclosed = [data for name, data in book.items() if name.endswith(".jpg")]

    for pictures in (inline, enclosed):
        assert [opened(data).width for data in pictures] == [10, 11, 13]
    assert page[-1].attributes["alt"].startswith('"A" <&>')


@pytest.mark.parametrize("harm", [lambda file: file.unlink(), lambda file: file.write_text("No.")])
def test_a_missing_or_damaged_file_breaks_no_export_and_the_doctor_names_it(harm):
    story = full_story()
    assert not list(doctor.media(settings.HOME))
    for each in on_disk():
        harm(files.path(each))

    exports = {format: export_story(story, format).data for format in FORMATS}

    assert b"<img" not in exports["html"] + b"".join(unzipped(exports["epub"]).values())
    assert "3 pictures were left out" in bring(exports["bundle"]).notes[0]
    problems = [problem.what for problem in doctor.media(settings.HOME)]
    assert len(problems) == 3 and all("A picture in “The Lighthouse”" in p for p in problems)


def test_the_doctor_removes_old_files_that_nothing_uses():
    covers.set_cover(Player().story, cleaned("red"))
    for colour in ("green", "blue"):
        files.keep(cleaned(colour))
    for colour in ("red", "green"):
        os.utime(files.path(digest(colour)), (0, 0))
    (problem,) = doctor.media(settings.HOME)
    problem.repair()
    assert on_disk() == {digest("red"), digest("blue")}


def test_a_backup_taken_during_uploads_holds_every_picture_that_it_names(tmp_path):
    player, sizes = Player(), iter(range(10, 9999))

    def upload():
        latest = scenes.attach(player.passage("The lamp is lit."), cleaned(size=(next(sizes), 9)))
        for older in player.story.pictures.exclude(pk=latest.pk):
            scenes.remove(older)

    upload()
    home.create(new := tmp_path / "new")
    restore(new, back_up(settings.HOME, tmp_path, pause=upload))

    with closing(sqlite3.connect(new / home.DATABASE)) as restored:
        ((named,),) = restored.execute("SELECT digest FROM stories_picture")
    assert named not in on_disk()
    assert files.digest_of((new / f"files/pictures/{named}.webp").read_bytes()) == named
