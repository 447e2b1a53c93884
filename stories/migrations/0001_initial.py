import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Story",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("title", models.CharField(max_length=200, verbose_name="title")),
                ("premise", models.TextField(blank=True, max_length=50000, verbose_name="premise")),
                (
                    "instructions",
                    models.TextField(
                        blank=True, max_length=50000, verbose_name="narrator instructions"
                    ),
                ),
                ("persona", models.TextField(blank=True, max_length=50000, verbose_name="persona")),
                (
                    "authors_note",
                    models.TextField(blank=True, max_length=50000, verbose_name="author’s note"),
                ),
                ("language", models.CharField(blank=True, max_length=12, verbose_name="language")),
                ("version", models.PositiveIntegerField(default=0)),
                (
                    "cover",
                    models.CharField(
                        blank=True, help_text="The SHA-256 of its file.", max_length=64
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("binned_at", models.DateTimeField(blank=True, null=True)),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="stories",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "stories",
            },
        ),
        migrations.CreateModel(
            name="Passage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("depth", models.PositiveIntegerField()),
                (
                    "turn",
                    models.PositiveIntegerField(help_text="An input and its reply share a turn."),
                ),
                (
                    "take",
                    models.PositiveIntegerField(
                        default=1, help_text="Its place among its siblings."
                    ),
                ),
                ("last_read", models.BooleanField(default=False)),
                (
                    "continued",
                    models.BooleanField(
                        default=False, help_text="Whether it is any passage’s parent."
                    ),
                ),
                (
                    "read_depth",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="Where the head was when a line ending here was left.",
                        null=True,
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("root", "Root"),
                            ("opening", "Opening"),
                            ("do", "Do"),
                            ("say", "Say"),
                            ("story", "Story"),
                            ("narration", "Narration"),
                            ("adjustment", "Adjustment"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "made_by",
                    models.CharField(
                        blank=True,
                        help_text="Its author’s name, if that is no member.",
                        max_length=200,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "extent",
                    models.PositiveBigIntegerField(
                        default=0,
                        help_text="Bytes of story from the opening to here, as first worded.",
                    ),
                ),
                (
                    "wording",
                    models.PositiveIntegerField(default=1, help_text="Rises with each correction."),
                ),
                ("text", models.TextField()),
                (
                    "author",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Character",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "played_by",
                    models.CharField(
                        blank=True,
                        help_text="Its last player’s name, if it has no member.",
                        max_length=200,
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("description", models.TextField(blank=True, max_length=50000)),
                (
                    "member",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="characters",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "story",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="characters",
                        to="stories.story",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Head",
            fields=[
                (
                    "story",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="stories.story",
                    ),
                ),
                (
                    "version",
                    models.PositiveIntegerField(default=0, help_text="Rises with each command."),
                ),
                (
                    "revision",
                    models.PositiveIntegerField(
                        default=0,
                        help_text="Rises with each change, so that a view knows if it has missed one.",
                    ),
                ),
                ("played_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="CastMember",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(blank=True, max_length=200, verbose_name="name")),
                (
                    "appearance",
                    models.TextField(blank=True, max_length=2000, verbose_name="appearance"),
                ),
                (
                    "portrait",
                    models.CharField(blank=True, help_text="The one that is shown.", max_length=64),
                ),
                ("is_persona", models.BooleanField(default=False)),
                ("version", models.PositiveIntegerField(default=0)),
                (
                    "member",
                    models.ForeignKey(
                        blank=True,
                        help_text="The guest who plays them.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "character",
                    models.OneToOneField(
                        blank=True,
                        help_text="Set once it has been parted from its first player.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="stories.character",
                    ),
                ),
                (
                    "story",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="cast",
                        to="stories.story",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Branch",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(blank=True, max_length=200)),
                ("depth", models.PositiveIntegerField(default=0, help_text="How deep it runs.")),
                ("left_at", models.DateTimeField(blank=True, null=True)),
                ("left_depth", models.PositiveIntegerField(blank=True, null=True)),
                (
                    "story",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="branches",
                        to="stories.story",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "branches",
            },
        ),
        migrations.CreateModel(
            name="LineStep",
            fields=[
                (
                    "passage",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="step",
                        serialize=False,
                        to="stories.passage",
                    ),
                ),
                ("depth", models.PositiveIntegerField()),
            ],
        ),
        migrations.AddField(
            model_name="passage",
            name="branch",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="passages",
                to="stories.branch",
            ),
        ),
        migrations.AddField(
            model_name="passage",
            name="made_as",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                help_text="Whose move it is. With none, it is that of whomever its author now plays.",
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="moves",
                to="stories.character",
            ),
        ),
        migrations.AddField(
            model_name="passage",
            name="parent",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="children",
                to="stories.passage",
            ),
        ),
        migrations.AddField(
            model_name="passage",
            name="story",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="passages",
                to="stories.story",
            ),
        ),
        migrations.AddField(
            model_name="branch",
            name="forked_from",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="stories.passage",
            ),
        ),
        migrations.CreateModel(
            name="Picture",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(help_text="The SHA-256 of its file.", max_length=64)),
                (
                    "prompt",
                    models.TextField(blank=True, help_text="What it was painted from, if it was."),
                ),
                ("seed", models.BigIntegerField(blank=True, null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("shown", models.BooleanField(default=True)),
                ("alt", models.CharField(blank=True, max_length=1000)),
                (
                    "passage",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pictures",
                        to="stories.passage",
                    ),
                ),
                (
                    "story",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pictures",
                        to="stories.story",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Portrait",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(help_text="The SHA-256 of its file.", max_length=64)),
                (
                    "prompt",
                    models.TextField(blank=True, help_text="What it was painted from, if it was."),
                ),
                ("seed", models.BigIntegerField(blank=True, null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "of",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="portraits",
                        to="stories.castmember",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="SavePoint",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "passage",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="save_points",
                        to="stories.passage",
                    ),
                ),
                (
                    "story",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="save_points",
                        to="stories.story",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Scenario",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("title", models.CharField(max_length=200)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "picture",
                    models.CharField(
                        blank=True, help_text="The SHA-256 of its file.", max_length=64
                    ),
                ),
                (
                    "portrait_of",
                    models.CharField(
                        blank=True,
                        help_text="Whom the picture shows, as on a card.",
                        max_length=200,
                    ),
                ),
                ("tags", models.JSONField(blank=True, default=list)),
                ("description", models.TextField(blank=True, max_length=50000)),
                ("premise", models.TextField(blank=True, max_length=50000)),
                ("instructions", models.TextField(blank=True, max_length=50000)),
                ("persona", models.TextField(blank=True, max_length=50000)),
                ("authors_note", models.TextField(blank=True, max_length=50000)),
                ("openings", models.JSONField(blank=True, default=list)),
                (
                    "lore",
                    models.JSONField(
                        blank=True, default=list, help_text="Cards, as a bundle has them."
                    ),
                ),
                ("trackers", models.JSONField(blank=True, default=list)),
                ("language", models.CharField(blank=True, max_length=12)),
                ("art_style", models.CharField(blank=True, max_length=1000)),
                (
                    "cast",
                    models.JSONField(blank=True, default=list, help_text="As a bundle has them."),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="scenarios",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ScenarioShare",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "may_play",
                    models.BooleanField(default=False, help_text="Otherwise they only read."),
                ),
                (
                    "member",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "scenario",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="shares",
                        to="stories.scenario",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="StoryShare",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "may_play",
                    models.BooleanField(default=False, help_text="Otherwise they only read."),
                ),
                (
                    "member",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "story",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="shares",
                        to="stories.story",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="WaitingPicture",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(max_length=64)),
                (
                    "member",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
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
        ),
        migrations.CreateModel(
            name="Wording",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("replaced_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("text", models.TextField()),
                (
                    "passage",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="earlier_wordings",
                        to="stories.passage",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Narration",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("text", models.TextField(blank=True, help_text="The words so far.")),
                ("failure", models.TextField(blank=True, help_text="The cause and the cure.")),
                (
                    "asked_at",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="stories.passage",
                    ),
                ),
                (
                    "parent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="stories.passage",
                    ),
                ),
                (
                    "replaces",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="stories.passage",
                    ),
                ),
                (
                    "head",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, to="stories.head"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="head",
            name="passage",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="stories.passage",
            ),
        ),
        migrations.AddConstraint(
            model_name="character",
            constraint=models.UniqueConstraint(
                models.F("story"), models.F("member"), name="one_character"
            ),
        ),
        migrations.AddConstraint(
            model_name="castmember",
            constraint=models.UniqueConstraint(
                models.F("story"), models.F("member"), name="one_part_a_guest"
            ),
        ),
        migrations.AddConstraint(
            model_name="castmember",
            constraint=models.UniqueConstraint(
                models.F("story"), condition=models.Q(("is_persona", True)), name="one_persona"
            ),
        ),
        migrations.AddField(
            model_name="linestep",
            name="story",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="stories.story",
            ),
        ),
        migrations.AddIndex(
            model_name="passage",
            index=models.Index(fields=["branch", "depth"], name="stories_pas_branch__da0f73_idx"),
        ),
        migrations.AddIndex(
            model_name="passage",
            index=models.Index(
                condition=models.Q(("continued", True), ("last_read", False)),
                fields=["story", "depth"],
                name="futures_set_aside",
            ),
        ),
        migrations.AddIndex(
            model_name="passage",
            index=models.Index(
                condition=models.Q(("made_as__isnull", False)),
                fields=["made_as"],
                name="moves_made_as",
            ),
        ),
        migrations.AddConstraint(
            model_name="passage",
            constraint=models.UniqueConstraint(
                fields=("parent", "take"), name="takes_are_numbered"
            ),
        ),
        migrations.AddConstraint(
            model_name="passage",
            constraint=models.UniqueConstraint(
                condition=models.Q(("last_read", True)),
                fields=("parent",),
                name="one_take_is_last_read",
            ),
        ),
        migrations.AddIndex(
            model_name="picture",
            index=models.Index(fields=["story", "digest"], name="pictures_by_file"),
        ),
        migrations.AddConstraint(
            model_name="picture",
            constraint=models.UniqueConstraint(
                models.F("passage"), condition=models.Q(("shown", True)), name="one_is_shown"
            ),
        ),
        migrations.AddConstraint(
            model_name="scenarioshare",
            constraint=models.UniqueConstraint(
                models.F("scenario"), models.F("member"), name="one_scenario_share"
            ),
        ),
        migrations.AddConstraint(
            model_name="storyshare",
            constraint=models.UniqueConstraint(
                models.F("story"), models.F("member"), name="one_story_share"
            ),
        ),
        migrations.AddConstraint(
            model_name="waitingpicture",
            constraint=models.UniqueConstraint(
                models.F("story"), models.F("member"), name="one_picture_waits"
            ),
        ),
        migrations.AddConstraint(
            model_name="wording",
            constraint=models.UniqueConstraint(
                fields=("passage", "number"), name="wordings_are_numbered"
            ),
        ),
        migrations.AddConstraint(
            model_name="linestep",
            constraint=models.UniqueConstraint(fields=("story", "depth"), name="one_step_a_depth"),
        ),
        migrations.CreateModel(
            name="HiddenScenario",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.SlugField(db_index=False)),
                (
                    "member",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="hidden_scenarios",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        models.F("member"), models.F("name"), name="hidden_once"
                    )
                ],
            },
        ),
    ]
