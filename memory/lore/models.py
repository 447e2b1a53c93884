"""Lore holds for the whole story, on every storyline."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from stories import limits
from stories.models import Story


class Logic(models.TextChoices):
    ANY = "any", _("any of them is mentioned")
    ALL = "all", _("all of them are mentioned")
    NONE = "none", _("none of them is mentioned")
    NOT_ALL = "not_all", _("at least one is not mentioned")


class Card(models.Model):
    """Store cards through `memory.lore.cards`, which keeps their triggers and search in step."""

    story = models.ForeignKey(Story, models.CASCADE, related_name="cards", db_index=False)
    title = models.CharField(_("title"), max_length=limits.NAME)
    kind = models.CharField(_("kind"), max_length=100, blank=True)
    enabled = models.BooleanField(_("switched on"), default=True)
    always_on = models.BooleanField(_("always on"), default=False)
    priority = models.IntegerField(_("priority"), default=0)
    version = models.PositiveIntegerField(default=0)
    keys = models.JSONField(_("keys"), default=list, blank=True)
    secondary_keys = models.JSONField(_("secondary keys"), default=list, blank=True)
    logic = models.CharField(_("only when"), max_length=7, choices=Logic, default=Logic.ANY)
    # Case-folded, since SQLite folds only ASCII.
    sort_title = models.TextField(editable=False, default="")
    text = models.TextField(_("text"), max_length=limits.SETUP, blank=True)
    notes = models.TextField(_("private notes"), max_length=limits.SETUP, blank=True)
    searched = models.TextField(editable=False, default="")

    class Meta:
        indexes = [
            models.Index(fields=["story", "sort_title"], name="cards_by_title"),
            # A filter reads every card, which is quickest in the order that they are stored.
            models.Index(fields=["story"], name="cards_in_order"),
            models.Index(
                fields=["story", "notes"], condition=~models.Q(notes=""), name="cards_with_notes"
            ),
            models.Index(
                fields=["story", "-priority"],
                condition=models.Q(always_on=True, enabled=True),
                name="cards_always_on",
            ),
        ]

    def __str__(self) -> str:
        return self.title


class Trigger(models.Model):
    """An index of the keys, so that matching costs the same however many cards there are."""

    card = models.ForeignKey(Card, models.CASCADE, related_name="triggers")
    story = models.ForeignKey(Story, models.CASCADE, related_name="+", db_index=False)
    lead = models.TextField(help_text="The key’s first word or two.")
    phrase = models.TextField()

    class Meta:
        indexes = [
            models.Index(fields=["story", "lead", "phrase", "card"], name="triggers_by_lead")
        ]

    def __str__(self) -> str:
        return self.phrase
