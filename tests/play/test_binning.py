"""A reply that nobody can read must not keep the model from everyone else."""

import pytest

from stories.erasing import erase
from stories.models import Story
from tests.factories import new_story


@pytest.fixture
def reply(device, standin, hold):
    reply = standin.say("It was a dark night.", hold=hold, after=4)
    device.send("I look.")
    device.hear_until("a dark")
    return reply


def test_binning_frees_the_model_and_restoring_offers_the_words(device, reply, open_story):
    device.post("bin")

    assert reply.dropped.wait(30)
    open_story(new_story("Another.")).play("I go on.")
    device.http.post(f"{device.url}/bin/{device.story.pk}/restore/")
    again = open_story(device.story)
    assert "put in the bin" in again.ending
    again.do("keep")
    assert again.transcript[-1] == "It was a dark"


def test_deleting_from_another_process_frees_the_model(device, reply, open_story, server):
    logged = len(server.log)

    erase(Story.objects.filter(pk=device.story.pk))

    assert reply.dropped.wait(30)
    open_story(new_story("Another.")).play("I go on.")
    assert "ERROR" not in server.log[logged:]


def test_binning_another_story_leaves_a_reply_alone(device, reply, open_story, hold):
    open_story(new_story("Another.")).post("bin")
    hold.set()
    device.landed()

    assert device.transcript[-1] == "It was a dark night."
