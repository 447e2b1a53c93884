from selectolax.lexbor import LexborHTMLParser as Html

from stories.models import CastMember
from stories.pictures import cast, cleaning
from tests.device import text_of, until
from tests.standin.easels import picture

SCENE = {
    "who": "a keeper",
    "what_they_are_doing": "trimming the lamp",
    "place": "a lighthouse",
    "light_and_weather": "a stormy dusk",
    "caption": "The keeper trims the lamp.",
}
WRITTEN = "a keeper, trimming the lamp, a lighthouse, a stormy dusk"
STRIKING, DULL = {"kind": "landscape"}, {"kind": "dialogue"}


def asked(standin, like):
    """The whole prompt of each question whose answer has the same fields as this one."""
    chats = [chat for chat in standin.chats if "format" in chat]
    return [text_of(chat) for chat in chats if chat["format"]["properties"].keys() == like.keys()]


def illustrate(device, text="The lamp is lit."):
    return device.post(f"passages/{device.passage(text)}/illustrate")


def paint(device, prompt, text="The lamp is lit.", **fields):
    return device.post(f"passages/{device.passage(text)}/paint", prompt=prompt, **fields)


def painted(story, count=1):
    until(lambda: story.pictures.count() == count)
    return story.pictures.order_by("pk").last()


def hears(device, words):
    """The painting of which this view is next told these words."""
    while True:
        for painting in Html(device.hear_until("<story-paintings>")).css(".painting"):
            if words in painting.text():
                return painting


def hears_of_none(device):
    device.hear_until("<story-paintings></story-paintings>")


def withdraw(device, painting):
    device.post("paintings/withdraw", mark=painting.attributes["data-mark"]).raise_for_status()


def with_portrait(story, name, appearance, seed=0):
    someone = CastMember.objects.create(story=story, name=name, appearance=appearance)
    cast.give_portrait(someone, cleaning.clean(picture(seed=seed)))
    return someone
