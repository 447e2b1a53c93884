"""Which passages hold which words, on every storyline.

Triggers note each passage that is added, reworded or deleted, which costs a turn or an import next
to nothing. The index catches up in the background, and before any search.
"""

import asyncio
import json
import re
from collections.abc import Generator
from contextlib import suppress
from itertools import pairwise

import msgspec
from django.db import OperationalError, connection, transaction

from stories.history.line import Line
from stories.letters import composed, spell
from storyteller import background

# An entry is a story's id and then a passage's, so each story is one range, in the order written.
ID_BITS = 32
LAST_ID = 2**ID_BITS - 1
EVERY_ENTRY = (0, 2**63 - 1)

PASSAGES_A_STEP = 1000
CHARACTERS_A_STEP = 400_000
PAGES_MERGED_A_STEP = 100
EVERY_SECONDS = 15.0
PAUSE_SECONDS = 0.05  # Between background steps, so that play has the database most of the time.

SHORT = 3  # Letters.
_UNSPACED_FROM = "\u0e00"  # Those scripts have their pairs.
_PAIR = re.compile(r"\t(.)\t(?=\t(.))")
_DUE = f"""
SELECT entry, indexed_text, p.text
FROM search_due LEFT JOIN stories_passage p ON p.id = entry & {LAST_ID}
WHERE entry BETWEEN %s AND %s ORDER BY entry LIMIT {PASSAGES_A_STEP}
"""


def entries(story_id: int, first: int = 0, last: int = LAST_ID) -> tuple[int, int]:
    return (story_id << ID_BITS) + first, (story_id << ID_BITS) + last


def pairs(spelled: str) -> list[str]:
    """Neighbouring characters of the scripts without spaces. One alone is too common to help."""
    return list(map("".join, _PAIR.findall(spelled))) if "\t" in spelled else []


def couples(words: list[str]) -> list[str]:
    """Neighbouring short words. They are in nearly every passage, but seldom in a given order."""
    short = [word if len(word) <= SHORT and word < _UNSPACED_FROM else "" for word in words]
    return [f"·{first}·{second}" for first, second in pairwise(short) if first and second]


def matching(
    match: str, within: tuple[int, int], line: Line | None, *, newest_first: bool
) -> Generator[int]:
    """The ids of one story's passages, read from the index only as far as they are wanted."""
    passage_id = f"search_words.rowid & {LAST_ID}"
    on_line, its = line.holds_sql(passage_id) if line else ("1", [])
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT {passage_id} FROM search_words WHERE search_words MATCH %s AND {on_line} "
            f"AND rowid BETWEEN %s AND %s ORDER BY rowid {'DESC' if newest_first else 'ASC'}",
            [match, *its, *within],
        )
        yield from (pk for (pk,) in cursor)


def all_matching(match: str) -> list[int]:
    """The entries of every story, in order."""
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT json_group_array(rowid) FROM search_words WHERE search_words MATCH %s", [match]
        )
        return sorted(msgspec.json.decode(cursor.fetchone()[0]))


def catch_up(within: tuple[int, int] = EVERY_ENTRY) -> None:
    while step(within):
        pass


async def keep_up() -> None:
    await asyncio.sleep(EVERY_SECONDS)
    while True:
        is_behind = False
        with suppress(OperationalError):  # A full disk, or a long import. It is still due later.
            is_behind = await background.in_thread(step)
        await asyncio.sleep(PAUSE_SECONDS if is_behind else EVERY_SECONDS)


def step(within: tuple[int, int] = EVERY_ENTRY) -> bool:
    """Index some of what is due, in one short transaction. Returns whether anything was."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1 FROM search_due WHERE entry BETWEEN %s AND %s LIMIT 1", within)
        if cursor.fetchone() is None:
            return False
    with transaction.atomic(), connection.cursor() as cursor:
        gone, added, size, last = {}, {}, 0, -1
        for last, indexed, text in cursor.execute(_DUE, within):
            if indexed:
                gone[last] = terms(indexed)
            if text:
                added[last] = terms(text)
            if (size := size + len(indexed or "") + len(text or "")) > CHARACTERS_A_STEP:
                break
        # An index that keeps no text must be told the terms that it is to forget.
        for command, rows in (("delete", gone), (None, added)):
            cursor.execute(
                "INSERT INTO search_words (search_words, rowid, terms) "
                "SELECT %s, CAST(key AS INTEGER), value FROM json_each(%s)",
                [command, json.dumps(rows, ensure_ascii=False)],
            )
        cursor.execute("DELETE FROM search_due WHERE entry BETWEEN %s AND %s", [within[0], last])
        cursor.execute(
            "INSERT INTO search_words (search_words, rank) VALUES ('merge', %s)",
            [PAGES_MERGED_A_STEP],
        )
    return True


def terms(text: str) -> str:
    spelled = spell(composed(text))
    words = spelled.split()
    return " ".join([*words, *pairs(spelled), *couples(words)])
