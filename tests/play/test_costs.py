"""Counts, not times: no view asks the database more because a story is long or tangled."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from stories.models import Head
from tests.factories import build_story

# The most queries for each, the transaction's own included.
VIEWS = {"": 12, "earlier/20/": 9, "saved/": 10, "map/": 10}
COMMANDS = {"undo": 11, "redo": 16, "retry": 16, "send": 21}


@pytest.mark.parametrize("action", [*VIEWS, *COMMANDS])
def test_queries_do_not_grow_with_the_story(client, background, narrator, action):
    counts = []
    for story in (build_story(20, forks=1), build_story(2000, forks=300, takes=500)):
        url = story.get_absolute_url()
        client.post(f"{url}undo/", {"version": 0})
        if action != "redo":
            client.post(f"{url}redo/", {"version": 1})
        fields = {"version": Head.objects.get(story=story).version, "kind": "do", "text": "Go."}
        with CaptureQueriesContext(connection) as queries:
            if action in VIEWS:
                response = client.get(url + action)
            else:
                response = client.post(f"{url}{action}/", fields)
        assert response.status_code == 200
        counts.append(len(queries))

    assert counts[0] == counts[1] <= (VIEWS | COMMANDS)[action]
