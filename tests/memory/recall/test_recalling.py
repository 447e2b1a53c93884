import random
from itertools import islice, pairwise

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memory.recall import chores, indexing, notes, shelves, sources, words
from memory.recall.models import Memory, Piece, Shelf
from memory.scene import Note, Scene, Start
from stories.erasing import erase
from stories.history.change import Refused
from stories.models import Story
from storyteller.narration import wording
from tests import prose
from tests.factories import build_story

KEY = "Marta buried the silver key beneath the pear tree."
ASK = "Where did Marta bury the key?"
VIOLIN = "Hesper pawned her violin."


def indexed_rows():
    with connection.cursor() as cursor:
        cursor.execute(
            "CREATE VIRTUAL TABLE IF NOT EXISTS temp.uses "
            "USING fts5vocab(main, recall_words, instance)"
        )
        cursor.execute("SELECT count(DISTINCT doc) FROM temp.uses")
        return cursor.fetchone()[0]


def test_one_sentence_of_an_old_passage_is_recalled_with_its_source(player):
    passage = player.tell(f"The rain had not stopped for eleven long days. {KEY} Nobody saw her.")
    player.index()

    (note,) = player.notes(ASK)

    assert note.text == f"Earlier: {KEY}"
    assert (note.passage_id, note.depth) == (passage.pk, passage.depth)
    assert note.label == "Recalled from turn 2"
    assert note.score > 0
    assert not player.notes("I open the door.")


def test_what_is_in_the_window_is_not_recalled(player):
    passage = player.tell(KEY)
    player.embed()

    assert not player.recalls(ASK, start=Start(passage.depth), space="one")
    assert KEY in player.recalls(ASK, start=Start(passage.depth + 1), space="one")


def test_only_the_head_of_a_very_long_passage_is_recalled(reading):
    middle = " ".join(islice(prose.replies(), 300))
    end = "Hesper pawned her violin to a pedlar at the autumn fair."
    player = reading(opening=f"{KEY} {middle}\n\n{end}")

    assert player.index() > 1
    assert KEY in player.recalls(ASK, start=Start(1, 500))
    assert end not in player.recalls("Who has Hesper's violin?", start=Start(1, 500))
    assert end in player.recalls("Who has Hesper's violin?", start=Start(1, 5))


def test_undo_hides_a_fact_and_redo_brings_it_back_with_nothing_embedded_again(player):
    player.tell("The harbour is quiet.")
    player.tell(KEY)
    assert KEY in player.embed()

    player.undo(2)
    assert player.embed() == []
    assert not player.recalls(ASK, space="one")
    player.redo(2)

    assert player.embed() == []
    assert KEY in player.recalls(ASK, space="one")


def test_nothing_past_the_head_is_sent_to_be_embedded(player):
    player.tell(KEY)
    player.index()

    player.undo(2)
    assert KEY not in player.embed()
    player.redo(2)
    assert KEY in player.embed()


def test_an_abandoned_future_is_never_recalled_even_before_the_index_has_caught_up(player):
    player.tell(KEY)
    first = player.now.head.passage
    player.embed()
    player.undo(2)
    player.tell("A gull lands.", VIOLIN)

    assert not player.notes(ASK, space="one")
    player.embed()
    assert not player.notes(ASK, space="one")
    assert VIOLIN in player.recalls("Hesper's violin?")

    player.go_to(first)
    assert player.embed() == []
    assert KEY in player.recalls(ASK, space="one")
    assert not player.recalls("Hesper's violin?")


def test_other_stories_and_kept_storylines_neither_leak_nor_crowd_out(reading):
    rivals = [f"Marta did bury key number {n} somewhere." for n in range(300)]
    other = reading(build_story(300, prose=rivals))
    other.embed()
    player = reading(build_story(300, prose=[KEY, *rivals]))
    player.embed()
    assert "key number" in player.recalls("Where did Marta bury key number 17?", space="one")

    player.go_to(KEY)
    player.tell("The harbour is quiet.")
    player.index()

    assert player.recalls(ASK, space="one") == f"Earlier: {KEY}"
    assert KEY not in other.recalls("silver key beneath the pear tree", space="one")


def test_12000_retries_neither_trigger_anything_nor_crowd_out_anything_older(reading):
    retries = [f"Marta did bury key number {n}." for n in range(11_999)]
    story = build_story(3, prose=[KEY, *retries, "Dusk.", "Night."], takes=12_000, takes_on=2)
    player = reading(story)

    assert len(player.embed()) == 4
    for n in range(5):
        player.retry(reply=f"Marta did bury another key ({n}).")
        assert player.embed() == []
    assert player.recalls(ASK, space="one") == f"Earlier: {KEY}"


def test_meaning_finds_what_words_cannot_and_spaces_never_mix(player):
    player.tell("Her violin.", "The harbour is quiet.")
    first = player.embed("one")

    assert not player.recalls("The fiddle?")
    assert "violin" in player.recalls("The fiddle?", space="one")
    assert not player.recalls("The fiddle?", space="two")

    assert player.embed("two") == first
    assert "violin" in player.recalls("The fiddle?", space="two")
    assert not player.recalls("The fiddle?", space="one")


def test_vectors_of_another_length_under_the_same_name_fall_back_to_words(player):
    player.tell(KEY)
    player.index()
    batch = chores.unembedded(player.story.pk, "one")
    batch.finish([[0.6, 0.8]] * len(batch.texts))

    assert KEY in player.recalls(ASK, space="one")


def test_the_newest_turns_are_embedded_first(reading):
    player = reading(build_story(200))

    texts = player.embed()

    places = [texts.index(f"I press on ({turn}).") for turn in (199, 100, 1)]
    assert places == sorted(places)


def test_repeats_of_one_fact_take_one_slot_and_what_is_held_is_not_told_again(player):
    player.tell(KEY, KEY.upper(), f"So {KEY}")
    player.index()

    told = player.notes(ASK)

    assert len(told) == 1
    assert not player.notes(ASK, held=told)


def test_a_question_recalls_more_than_a_move_and_an_old_move_is_not_echoed(player):
    player.send("I search the cellar carefully.", "Dust.")
    player.tell(*(f"Marta keeps {thing}." for thing in ("bees", "goats", "geese", "ledgers")))
    player.index()

    assert len(player.notes("What does Marta keep?")) == 4
    assert len(player.notes("I see what Marta keeps.")) == 2
    assert not player.notes("I search the cellar.")
    assert "the player: I search" in player.recalls("Did I search the cellar?")


def test_what_does_not_fit_is_named_as_left_out(player):
    player.tell(KEY)
    player.index()

    choice = notes.choose(player.scene(ASK, room=5))

    assert not choice.chosen
    assert choice.left_out[0].why == "There is no room for it."


@pytest.mark.parametrize(
    ("fact", "move"),
    [
        ("玛尔塔把银钥匙埋在了梨树下面。", "银钥匙在哪里？"),
        ("マルタは銀の鍵を梨の木の下に埋めた。", "銀の鍵はどこ？"),
        ("มาร์ตาฝังกุญแจเงินไว้ใต้ต้นแพร์", "กุญแจเงินอยู่ที่ไหน"),
        ("Марта закопала серебряный ключ под грушей.", "Нет серебряного КЛЮЧА?"),
        ("Élodie a caché la clé dans le grenier.", "ELODIE, la cle ?"),
        ("मार्ता ने चाँदी की चाबी पेड़ के नीचे छिपाई।", "चाँदी की चाबी कहाँ है?"),
    ],
)
def test_keywords_work_in_any_script(player, fact, move):
    player.tell(fact, "今天天气很好。")

    assert player.recalls(move) == f"Earlier: {fact}"


def test_query_syntax_in_a_move_is_only_text(player):
    player.tell(KEY)

    for noise in ('" OR NEAR(* ^', "don't a-b terms:x", "%s \\ \0 {}", "🙂 \u0301 ½ ﷺ"):
        assert KEY in player.recalls(f"{noise} Marta buried the silver key")
    assert not player.recalls('"" * -')


def test_pieces_tile_any_text():
    chance = random.Random(1)
    for _ in range(100):
        text = "".join(chance.choices(["word ", "灯", ". ", "\n\n", "🙂", "x" * 300], k=40))
        spans = list(words.split(text))
        assert (spans[0][0], spans[-1][1]) == (0, len(text))
        assert all(a[1] == b[0] for a, b in pairwise(spans))
        assert all(len(text[a:b].encode()) <= words.LONGEST for a, b in spans)


def test_a_correction_replaces_the_old_wording_in_the_index_and_the_window(player):
    passage = player.tell(KEY)
    player.embed()
    told = player.notes(ASK)
    assert not notes.outdated(player.now.line, told)

    player.correct(passage, VIOLIN)
    chores.after_correction(passage)

    assert notes.outdated(player.now.line, told) == set(told) != set()
    assert player.embed() == [VIOLIN]
    assert not player.recalls(ASK, space="one")
    assert VIOLIN in player.recalls("Hesper's violin?")


def test_a_document_is_recalled_with_its_name_until_it_is_removed(player):
    text = " ".join(islice(prose.replies(), 300)) + f"\n\n{KEY}"
    document = sources.add(player.story, "Almanac", text)
    assert sources.progress(document) == sources.Progress(0, 0)
    player.embed()
    assert sources.progress(document) == sources.Progress(1, 1)
    assert "".join(document.pieces.order_by("end").values_list("copy", flat=True)) == text

    note = player.notes(ASK, space="one")[0]
    assert (note.label, note.text) == ("Document: Almanac", f"From Almanac: {KEY}")

    sources.remove(document)
    assert notes.outdated(player.now.line, [note]) == {note}
    assert not player.recalls(ASK, space="one")
    assert (indexed_rows(), Shelf.objects.count()) == (1, 1)


def test_the_word_index_goes_with_discarded_passages_and_deleted_stories(player):
    player.tell(KEY)
    player.embed()
    player.undo(2)
    player.tell(VIOLIN)
    assert indexed_rows() == 2

    player.discard(player.kept[0])
    assert indexed_rows() == 1
    erase(Story.objects.filter(pk=player.story.pk))
    assert indexed_rows() == Piece.objects.count() == Shelf.objects.count() == 0


def test_the_index_follows_the_line_through_random_play(player, monkeypatch):
    monkeypatch.setattr(indexing, "PIECES_A_STEP", 3)
    chance = random.Random(4)
    for n in range(120):
        reply = f"This sentence is long enough to be a piece, fact{n}. " * chance.choice([1, 2, 7])
        try:
            match chance.randrange(6):
                case 0:
                    player.undo(chance.randint(1, 3))
                case 1:
                    player.go_to(chance.choice(player.story.passages.exclude(depth=0)))
                case 2:
                    player.retry(reply=reply)
                case _:
                    player.send(f"move{n}", reply)
        except Refused:
            continue
        if chance.random() < 0.8:
            chores.index(player.story.pk)
            continue
        player.index()
        listed = Piece.objects.filter(listed=True)
        assert not listed.filter(passage__step=None).exists()
        assert indexed_rows() == listed.count()
        for passage in player.now.line.passages().filter(continued=True):
            spans = listed.filter(passage=passage).order_by("pk").values_list("start", "end")
            assert list(spans) == list(words.split(passage.text))


def test_recall_takes_the_same_few_queries_at_any_length(reading):
    for turns in (10, 400):
        player = reading(build_story(turns, prose=[KEY, *(f"Day {n}." for n in range(turns))]))
        player.embed()
        scene = player.scene(ASK, space="one")
        with CaptureQueriesContext(connection) as queries:
            assert notes.choose(scene).chosen
        assert len(queries) == 6


def test_the_same_move_is_scanned_for_again_only_when_there_is_more_to_find(player):
    def scans():
        with CaptureQueriesContext(connection) as queries:
            found = player.recalls("Where is the fiddle?", space="one", start=start)
        return found, sum("signs" in query["sql"] for query in queries)

    start = Start(player.tell(VIOLIN, KEY).depth + 1)
    player.embed()
    assert scans() == (f"Earlier: {VIOLIN}", 1)

    player.tell("The window grows longer by a turn or two.")
    player.embed()
    assert scans() == (f"Earlier: {VIOLIN}", 0)

    Memory.objects.create(story=player.story, text="That violin is cursed.")
    player.embed()
    assert "cursed" in scans()[0]


@pytest.mark.parametrize(
    ("move", "count"),
    [("I try to remember Marta.", 4), ("I look around for Marta.", 4), ("I greet Marta.", 0)],
)
def test_a_move_that_seeks_something_recalls_more_than_another(player, move, count):
    facts = ["owns nine goats", "hates cold porridge", "sold a blue kettle", "fears deep water"]
    player.tell(*(f"Marta {fact}." for fact in facts), *(f"Day {n} dawns." for n in range(40)))

    assert player.recalls(move).count("Marta") == count


def test_recalled_sentences_share_a_heading_and_are_counted_so():
    told = [Note(f"recall:{n}", "", f"Earlier: {text}", "") for n, text in enumerate((KEY, VIOLIN))]
    told.append(Note("memory:1:1", "", "It rains.", ""))
    scene = Scene(*[None] * 9, cost=lambda text: len(wording.note_text(text)))

    text = "".join(part.text for part in wording.note_parts(told))

    assert text == f"[Earlier: {KEY}\n{VIOLIN}]\n[It rains.]\n"
    assert scene.cost_of(told) == len(text)


def test_a_like_sentence_in_the_window_does_not_hide_the_one_that_the_move_names(player):
    ruby, opal = (
        f"The grey gull circles the old harbour wall at dusk, carrying one bright {stone}."
        for stone in ("ruby", "opal")
    )
    player.tell(ruby, opal)
    player.index()
    held = player.notes("Where is the ruby?")

    assert "opal" in player.recalls("Where is the opal?", held=held)
    assert player.recalls("Where is the gull?", held=held) == ""


def test_old_shelves_are_read_once_and_again_only_when_they_change(reading, monkeypatch):
    monkeypatch.setattr(shelves, "FRESH", 1)
    monkeypatch.setattr(shelves, "SHELVES_A_STACK", 2)
    player = reading(build_story(300, prose=[VIOLIN, *(f"Day {n}." for n in range(300))]))
    player.embed()

    def recalled(move):
        with CaptureQueriesContext(connection) as queries:
            found = player.recalls(move, space="one")
        return found, sum("signs" in query["sql"] for query in queries)

    assert recalled("Where is the fiddle?") == (f"Earlier: {VIOLIN}", 3)
    assert recalled("Who has the fiddle?") == (f"Earlier: {VIOLIN}", 1)

    first = player.story.passages.get(text=VIOLIN)
    player.correct(first, "Hesper burned her violin.", everywhere=True)
    chores.after_correction(player.passage(first))
    player.embed()
    assert recalled("Who has the fiddle?") == ("Earlier: Hesper burned her violin.", 2)
