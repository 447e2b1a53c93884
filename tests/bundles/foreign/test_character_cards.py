import pytest

from tests.bundles.foreign.examples import card, png, read, refusal, said, zipped


def test_a_card_becomes_a_scenario_with_its_macros_filled_in():
    scenario = read(card()).content

    assert scenario.title == "Oda"
    assert scenario.premise == "Oda ferries ${Your name} across.\n\nOda’s personality: dour"
    assert scenario.openings == ["Fare, ${Your name}?", "Not today."]
    assert scenario.instructions == "Be brief."
    assert [(entry.keys, entry.text) for entry in scenario.lore] == [(["river"], "Oda fears it.")]


def test_every_version_and_container_gives_the_same_scenario():
    expected = read(card()).content
    files = [card()["data"], card() | {"spec": "chara_card_v2"}, zipped({"card.json": card()})]

    assert [read(file).content for file in files] == [expected] * 3
    expected.picture = png(Chara=card())
    assert read(expected.picture).content == expected


def test_the_v3_chunk_wins():
    assert read(png(ccv3=card(name="New"), chara=card(name="Old"))).content.title == "New"


@pytest.mark.parametrize("wrapper", [b"", b"\xff\xd8\xff\xe0 a JPEG \xff\xd9"])
def test_a_charx_brings_its_main_portrait(wrapper):
    assets = [
        {"type": "icon", "name": "sad", "uri": "embeded://assets/sad.png"},
        {"type": "icon", "name": "main", "uri": "embeded://assets/main.png"},
    ]
    members = {"card.json": card(assets=assets), "assets/main.png": png(), "assets/sad.png": b"x"}

    reading = read(wrapper + zipped(members))

    assert reading.content.picture == png() and said(reading, "left out: 1")


def test_a_portrait_is_never_read_from_the_disk(tmp_path):
    (tmp_path / "a.png").write_bytes(png())
    assets = [{"type": "icon", "uri": f"embeded://{tmp_path}/a.png"}]

    assert read(zipped({"card.json": card(assets=assets)})).content.picture is None


@pytest.mark.parametrize(
    ("written", "filled"),
    [
        ("<BOT> and <char>", {"Odie and Odie"}),
        ("a{{// note}}{{comment: b}}{{hidden_key:c}}", {"a"}),
        ("{{reverse:{{reverse:tide}}s}}", {"stide"}),
        (r"{{random:a\,b,{{char}}}}", {"a,b", "Odie"}),
        ("{{pick::a, b::c}}", {"a, b", "c"}),
        ("{{roll:D2}}", {"1", "2"}),
        ("{{getvar::tide}}", {"{{getvar::tide}}"}),
    ],
)
def test_macros(written, filled):
    reading = read(card(first_mes=written, nickname="Odie"))

    assert reading.content.openings[0] in filled
    assert said(reading, "Macros") == ("getvar" in written)


def test_the_oddities_of_real_cards_are_taken_in_stride():
    odd = card(name="", character_book=None, alternate_greetings="Yes, you.", mes_example="<START>")

    scenario = read(odd, "Ferrywoman.json").content

    assert (scenario.title, scenario.openings[1:], scenario.lore) == (
        "Ferrywoman",
        ["Yes, you."],
        [],
    )


def test_pygmalion_names_are_read():
    scenario = read({"char_name": "Oda", "char_persona": "Dour.", "char_greeting": "Fare?"}).content

    assert (scenario.title, scenario.premise, scenario.openings) == ("Oda", "Dour.", ["Fare?"])


def test_decorators_are_applied_and_kept_from_the_prompt():
    entries = [{"keys": ["a"], "content": "@@activate\n@@@depth 2\n@@exclude_keys b,c\n\nText."}]

    (entry,) = read({"spec": "lorebook_v3", "data": {"entries": entries}}).content.cards

    assert (entry.text, entry.always_on) == ("Text.", True)
    assert (entry.secondary_keys, entry.logic) == (["b", "c"], "none")


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (png(), "holds no character card"),
        (png(chara=card())[:-40], "cut short"),
        (png(chara=b'{"name": '), "chara, line 1: "),
        (card() | {"spec": "chara_card_v4"}, "“chara_card_v4”"),
        (card(description=["Dour."]), "data.description: It should be text"),
    ],
    ids=range(5),
)
def test_a_bad_card_is_refused(file, message):
    assert message in refusal(file)
