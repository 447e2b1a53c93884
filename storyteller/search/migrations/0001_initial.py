from django.db import migrations


def due(row: str, indexed: str) -> str:
    """Note that a passage has changed. If it is noted already, the index still holds that text."""
    return f"BEGIN INSERT OR IGNORE INTO search_due VALUES (({row}.story_id << 32) + {row}.id, {indexed}); END"


TRIGGERS = {
    "passage_added": f"AFTER INSERT ON stories_passage {due('new', 'NULL')}",
    "passage_reworded": f"AFTER UPDATE OF text ON stories_passage WHEN old.text != new.text {due('old', 'old.text')}",
    "passage_deleted": f"AFTER DELETE ON stories_passage {due('old', 'old.text')}",
}
CREATE = (
    "CREATE VIRTUAL TABLE search_words USING fts5 (terms, content='', columnsize=0, detail=none, tokenize=ascii)",
    # Turns arrive a few at a time. Small pages, soon merged, keep that from wasting room.
    "INSERT INTO search_words (search_words, rank) VALUES ('pgsz', 1000), ('usermerge', 2)",
    "CREATE TABLE search_due (entry INTEGER PRIMARY KEY, indexed_text TEXT)",
    "INSERT INTO search_due SELECT (story_id << 32) + id, NULL FROM stories_passage",
    *(f"CREATE TRIGGER {name} {body}" for name, body in TRIGGERS.items()),
)
DROP = (
    *(f"DROP TRIGGER IF EXISTS {name}" for name in TRIGGERS),
    "DROP TABLE IF EXISTS search_words",
    "DROP TABLE IF EXISTS search_due",
)


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("stories", "0001_initial"),
    ]

    operations = [migrations.RunSQL(CREATE, DROP)]
