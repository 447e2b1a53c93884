from django.db import models

from stories.models import Passage, Story


class Window(models.Model):
    """How the prompt stood at a passage, so that Retry, Undo and a restart find the same one."""

    passage = models.OneToOneField(Passage, models.CASCADE, primary_key=True)
    context = models.PositiveIntegerField()
    start_depth = models.PositiveIntegerField()
    start_tail = models.PositiveIntegerField(null=True)
    notes = models.BinaryField(
        help_text="Packed. Told before an input, or after any other passage."
    )

    def __str__(self) -> str:
        return f"Window from depth {self.start_depth}"


class Calibration(models.Model):
    """How one model's tokenizer treats one story's text."""

    story = models.ForeignKey(Story, models.CASCADE, related_name="+", db_index=False)
    model = models.TextField()
    per_letter = models.FloatField()
    per_other_byte = models.FloatField()
    per_picture = models.PositiveIntegerField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["story", "model"], name="one_calibration")]

    def __str__(self) -> str:
        return self.model


class Piece(models.Model):
    """A part of a prompt that is not a passage. It never changes, and records share it."""

    story = models.ForeignKey(Story, models.CASCADE, related_name="+", db_index=False)
    digest = models.BigIntegerField()
    part = models.BinaryField(help_text="Packed.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["story", "digest"], name="one_piece")]

    def __str__(self) -> str:
        return f"Piece {self.pk}"


class PromptRecord(models.Model):
    """The exact prompt of a narration, as references to passages and pieces."""

    passage = models.OneToOneField(Passage, models.CASCADE, primary_key=True)
    references = models.BinaryField(help_text="Packed.")
    model = models.TextField()
    context = models.PositiveIntegerField()
    per_letter = models.FloatField()
    per_other_byte = models.FloatField()
    per_picture = models.PositiveIntegerField(null=True)
    prompt_tokens = models.PositiveIntegerField(null=True)
    cached_tokens = models.PositiveIntegerField(null=True)
    cached_is_estimate = models.BooleanField()
    first_word_seconds = models.FloatField(null=True)
    tokens_per_second = models.FloatField(null=True)

    def __str__(self) -> str:
        return f"Prompt of passage {self.pk}"
