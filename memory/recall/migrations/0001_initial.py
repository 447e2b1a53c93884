import django.db.models.deletion
from django.db import migrations, models


def entry(row: str) -> str:
    """A piece's row in the word index.

    Each term starts with the story's id, so a search never reads another story's rows. The rowid
    starts with the depth, so it never reads the window or an undone future either.
    """
    terms = f"replace(' ' || {row}.terms, ' ', ' ' || {row}.story_id || 'x')"
    return f"({row}.depth << 36) + {row}.id, {terms} WHERE {row}.listed AND {row}.terms != ''"


ADD = f"INSERT INTO recall_words (rowid, terms) SELECT {entry('new')};"
DROP = f"INSERT INTO recall_words (recall_words, rowid, terms) SELECT 'delete', {entry('old')};"
WORDS = (
    "CREATE VIRTUAL TABLE recall_words USING fts5 (terms, content='', columnsize=0, detail=none, tokenize=ascii)",
    f"CREATE TRIGGER piece_added AFTER INSERT ON recall_piece BEGIN {ADD} END",
    f"CREATE TRIGGER piece_deleted AFTER DELETE ON recall_piece BEGIN {DROP} END",
    f"CREATE TRIGGER piece_listed AFTER UPDATE OF listed ON recall_piece BEGIN {DROP} {ADD} END",
)
NO_WORDS = (
    *(f"DROP TRIGGER piece_{event}" for event in ("added", "deleted", "listed")),
    "DROP TABLE recall_words",
)


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("stories", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Document",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("length", models.PositiveIntegerField(help_text="In characters.")),
                ("text", models.TextField()),
                (
                    "story",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="documents",
                        to="stories.story",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Memory",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "first_depth",
                    models.PositiveIntegerField(default=0, help_text="Where its stretch begins."),
                ),
                (
                    "version",
                    models.PositiveIntegerField(default=1, help_text="Rises with each edit."),
                ),
                ("pinned", models.BooleanField(default=False)),
                ("forgotten", models.BooleanField(default=False)),
                (
                    "indexed",
                    models.BooleanField(
                        default=False, help_text="One stored in bulk is indexed later."
                    ),
                ),
                (
                    "drawn",
                    models.TextField(
                        blank=True, help_text="The model’s wording. Blank if a player’s own."
                    ),
                ),
                ("text", models.TextField(max_length=500)),
                (
                    "anchor",
                    models.ForeignKey(
                        blank=True,
                        help_text="It holds from here on. With no anchor, it holds for the whole story.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memories",
                        to="stories.passage",
                    ),
                ),
                (
                    "story",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memories",
                        to="stories.story",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "memories",
            },
        ),
        migrations.CreateModel(
            name="Piece",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "depth",
                    models.PositiveIntegerField(help_text="0 if the window never holds its words."),
                ),
                ("start", models.PositiveIntegerField()),
                ("end", models.PositiveIntegerField()),
                (
                    "listed",
                    models.BooleanField(
                        help_text="Whether it is searched. Kept storylines are not."
                    ),
                ),
                ("shelf", models.IntegerField()),
                ("space", models.IntegerField(default=0, help_text="That of its vector, or 0.")),
                (
                    "charge",
                    models.PositiveSmallIntegerField(help_text="Against its score, in hundredths."),
                ),
                ("terms", models.TextField()),
                (
                    "copy",
                    models.TextField(help_text="Its words, unless its source is a short passage."),
                ),
                ("vector", models.BinaryField(default=b"")),
                (
                    "document",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pieces",
                        to="recall.document",
                    ),
                ),
                (
                    "memory",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pieces",
                        to="recall.memory",
                    ),
                ),
                (
                    "passage",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="stories.passage",
                    ),
                ),
                (
                    "story",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="stories.story",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Shelf",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.IntegerField()),
                ("space", models.IntegerField()),
                (
                    "slots",
                    models.BinaryField(
                        help_text="Each piece’s depth and id, as in `recall_words`."
                    ),
                ),
                ("charges", models.BinaryField()),
                ("signs", models.BinaryField()),
                (
                    "story",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="stories.story",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "shelves",
            },
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("pinned", True)), fields=["story"], name="pinned_memories"
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("indexed", False)), fields=["story"], name="new_memories"
            ),
        ),
        migrations.AddIndex(
            model_name="piece",
            index=models.Index(
                condition=models.Q(("listed", True)),
                fields=["story", "shelf", "depth"],
                name="pieces_by_shelf",
            ),
        ),
        migrations.AddIndex(
            model_name="piece",
            index=models.Index(
                condition=models.Q(("listed", True)),
                fields=["story", "space", "-shelf"],
                name="pieces_by_space",
            ),
        ),
        migrations.AddIndex(
            model_name="piece",
            index=models.Index(
                condition=models.Q(("memory__isnull", False)),
                fields=["memory"],
                name="memory_pieces",
            ),
        ),
        migrations.AddIndex(
            model_name="piece",
            index=models.Index(
                condition=models.Q(("document__isnull", False)),
                fields=["document", "end"],
                name="document_pieces",
            ),
        ),
        migrations.AddConstraint(
            model_name="shelf",
            constraint=models.UniqueConstraint(
                fields=("story", "number"), name="shelves_are_numbered"
            ),
        ),
        migrations.RunSQL(WORDS, NO_WORDS),
    ]
