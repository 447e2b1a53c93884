import pytest

from memory.lore import cards, matching, notes
from memory.lore.models import Card, Logic
from storyteller.household.narrator import narrator_for
from storyteller.narration.fitting import build_and_keep
from storyteller.narration.prompt import Ask
from tests.factories import Player

pytestmark = pytest.mark.django_db

BELL = "It rings under the sea before a death."


@pytest.fixture
def player(narrator):
    return Player()


def give(player, title="The Bell", keys=("bell",), text=BELL, **fields):
    return cards.add(player.story, [Card(title=title, keys=list(keys), text=text, **fields)])[0]


def prompt(player, **options):
    return build_and_keep(
        Ask(player.now.head.passage, narrator_for(player.story.pk), 4096, **options)
    )


def words_of(built):
    return "\n".join(message.content for message in built.messages)


def turn(player, move, reply="Time passes."):
    """The prompt that the move was narrated from."""
    player.send(move)
    built = prompt(player)
    player.accept(reply)
    return built


@pytest.mark.parametrize(
    ("key", "text", "matches"),
    [
        ("Ann", "I greet ANN.", True),
        ("Ann", "Ann’s coat", True),
        ("Ann", "I plan a banner for Anna", False),
        ("drowned bell", "the Drowned\n  Bell tolls", True),
        ("drowned bell", "drowned bells", False),
        ("drowned bell", "he drowned. Bell rang", False),
        ("order of the rose", "the order of the lily", False),
        ("O'Neil", "o’neil waves", True),
        ("Straße", "die STRASSE", True),
        ("café", "the cafe\u0301 door", True),
        ("caf", "the café door", False),
        ("Москва", "это МОСКВА!", True),
        ("кот", "который", False),
        ("ışık", "IŞIK", True),
        ("İzmir", "izmir", True),
        ("राम", "राम आया", True),
        ("राम", "रामायण", False),
        ("龍", "彼は龍を見た", True),
        ("东京塔", "我们去东京塔吧", True),
        ("东京塔", "我们去东京吧", False),
        ("Mira", "これはMiraです", True),
        ("ドラゴン", "赤いﾄﾞﾗｺﾞﾝが", True),
        ("มังกร", "เขาเห็นมังกรบิน", True),
        ("서울", "서울에서 왔다", True),
        (".*", "anything at all", False),
        ("/b.ll/i", "bell", False),
        ("b%", "bell", False),
        ("C++", "I write c++ now", True),
        ("C++", "vitamin c", False),
        ("(a", "so (a) it is", True),
    ],
)
def test_keys_match_whole_words_in_any_case_and_script(key, text, matches):
    player = Player()
    card = give(player, keys=[key])

    assert (card.pk in matching.called_up(player.story.pk, [text])) is matches


@pytest.mark.parametrize(
    ("logic", "expected"),
    [
        (Logic.ANY, [False, True, True]),
        (Logic.ALL, [False, False, True]),
        (Logic.NONE, [True, False, False]),
        (Logic.NOT_ALL, [True, True, False]),
    ],
)
def test_secondary_keys_follow_their_logic(logic, expected):
    player = Player()
    card = give(player, secondary_keys=["night", "high tide"], logic=logic)
    plain = give(player, logic=logic)

    scenes = (["bell"], ["bell", "At night."], ["bell at high tide", "At night."])
    called = [matching.called_up(player.story.pk, texts) for texts in scenes]

    assert [card.pk in found for found in called] == expected
    assert all(plain.pk in found for found in called)


def test_a_card_is_told_once_it_is_mentioned_and_never_its_private_notes(player):
    give(player, notes="The sexton rings it.")
    give(player, "Weather", text="It is always winter.", always_on=True, notes="The sexton again.")
    give(Player(), text="Another story’s bell.")
    assert BELL not in words_of(turn(player, "I wait."))

    built = turn(player, "I ask about the bell.")

    assert f"The Bell: {BELL}" in words_of(built)
    assert "It is always winter." in built.messages[0].content
    assert "sexton" not in repr(built)
    assert "Another story" not in repr(built)


def test_the_narration_calls_up_a_card_before_the_player_sends(player):
    give(player, keys=[])
    turn(player, "I listen.", reply="Far off, the bell tolls.")

    assert BELL in words_of(prompt(player, ahead=True))


def test_a_mention_in_an_undone_turn_calls_up_nothing(player):
    give(player)
    assert BELL in words_of(turn(player, "I ring the bell."))

    player.undo()

    assert BELL not in words_of(turn(player, "I leave."))


def test_a_card_that_is_switched_off_is_never_told(player):
    give(player, enabled=False)
    give(player, enabled=False, always_on=True)

    assert BELL not in words_of(turn(player, "I ring the bell."))


def test_a_held_card_is_told_again_only_after_a_long_time(player):
    give(player)

    told = [words_of(turn(player, "The bell!")).count(BELL) for _ in range(notes.LONG_AGO + 3)]

    assert told == [1] * (notes.LONG_AGO + 1) + [2, 2]


def test_an_edited_or_deleted_card_leaves_the_prompt_at_once(player):
    card = give(player)
    assert BELL in words_of(turn(player, "I ring the bell."))

    card.text = "It is cracked and silent."
    cards.save(card)
    edited = words_of(prompt(player, ahead=True))
    card.delete()

    assert BELL not in edited
    assert "cracked and silent" in edited
    assert "cracked and silent" not in words_of(prompt(player, ahead=True))


@pytest.mark.parametrize("always_on", [False, True])
def test_priority_decides_and_what_is_left_out_says_why(player, always_on):
    for n in range(30):
        give(player, f"Card {n}", text=f"Fact {n}. " + BELL * 5, priority=n, always_on=always_on)

    built = turn(player, "I ring the bell.")

    assert "Fact 29." in words_of(built)
    assert "Fact 0." not in words_of(built)
    missed = [note for note in built.left_out if note.kind == "lore"]
    assert missed
    assert all("priority" in note.why for note in missed)


def test_a_card_bigger_than_the_share_is_told_over_several_turns(player):
    facts = [f"Its keeper in the year {1700 + n} was drowned." for n in range(40)]
    give(player, text=" ".join(facts))

    first = words_of(turn(player, "The bell!"))
    for _ in range(10):
        last = words_of(turn(player, "The bell!"))

    assert facts[0] in first
    assert facts[-1] not in first
    assert [last.count(fact) for fact in facts] == [1] * len(facts)


def test_send_adds_no_lore_that_the_move_did_not_call_up(player):
    for n in range(30):
        give(player, f"Card {n}", text=f"Fact {n}. " + BELL * 2)
    turn(player, "I listen.", reply="The bell tolls.")
    ahead = words_of(prompt(player, ahead=True))
    assert words_of(prompt(player, ahead=True)) == ahead

    sent = words_of(turn(player, "I wait."))

    assert "Fact 0." in ahead
    assert sent == ahead + " I wait. What happens?"


def test_matching_takes_two_queries_among_5000_cards(django_assert_num_queries):
    story = Player().story
    added = cards.add(story, (Card(title=f"the isle {n}", text="Far.") for n in range(5000)))

    with django_assert_num_queries(2):
        assert list(matching.called_up(story.pk, ["I sail to the Isle 4321."])) == [added[4321].pk]
