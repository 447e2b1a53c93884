"""The household's picture server, and how each story is to be painted."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from stories import limits
from stories.prepared import first, prepared
from storyteller.household.models import between
from storyteller.options import PainterKind

PROMPT = 5000  # Characters.

KINDS = [
    (PainterKind.COMFYUI.value, _("ComfyUI")),
    (PainterKind.AUTOMATIC1111.value, _("AUTOMATIC1111’s API")),
    (PainterKind.FLUX_WORKER.value, _("Open Dungeon’s FLUX worker")),
]
SIZES = [
    (512, _("Small, for Stable Diffusion 1.5")),
    (768, _("Medium")),
    (1024, _("Large, for SDXL and FLUX")),
]


class PictureServer(models.Model):
    """One row, or none while the household has no picture server."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1, editable=False)
    kind = models.CharField(_("picture server"), max_length=20, choices=KINDS, blank=True)
    url = models.CharField(_("address"), max_length=500, blank=True)
    ca_file = models.CharField(_("CA file"), max_length=1000, blank=True)
    api_key = models.CharField(_("API key"), max_length=1000, blank=True)
    model = models.CharField(_("model"), max_length=1000, blank=True)
    workflow = models.TextField(_("workflow"), blank=True)
    folder = models.CharField(_("output folder"), max_length=1000, blank=True)
    size = models.PositiveIntegerField(_("size"), choices=SIZES, default=768)
    negative = models.CharField(_("negative prompt"), max_length=PROMPT, blank=True)
    steps = models.PositiveIntegerField(
        _("steps"), null=True, blank=True, validators=between(1, 150)
    )
    guidance = models.FloatField(_("guidance"), null=True, blank=True, validators=between(0, 30))
    sampler = models.CharField(_("sampler"), max_length=100, blank=True)
    minutes = models.PositiveIntegerField(
        _("longest wait, in minutes"), default=10, validators=between(1, 120)
    )
    sends_portraits = models.BooleanField(_("Send portraits as references"), default=True)
    version = models.PositiveIntegerField(default=0, editable=False)

    class Meta:
        constraints = [models.CheckConstraint(condition=models.Q(id=1), name="one_picture_server")]

    def __str__(self) -> str:
        return f"{self.kind} {self.url}"


class Art(models.Model):
    story = models.OneToOneField(
        "stories.Story", models.CASCADE, primary_key=True, related_name="art"
    )
    style = models.CharField(_("art style"), max_length=limits.ART_STYLE, blank=True)
    gap = models.PositiveIntegerField(
        null=True,
        blank=True,
        validators=between(limits.SHORTEST_GAP, limits.LONGEST_GAP),
        help_text="The fewest turns between the narrator’s pictures. With none, it chooses none.",
    )
    told_of = models.CharField(
        max_length=521, blank=True, help_text="The server that was said to take no portraits."
    )
    version = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return self.style


class Commission(models.Model):
    """A picture that a player asked for and has yet to get, of a passage or of someone."""

    passage = models.OneToOneField("stories.Passage", models.CASCADE, null=True, related_name="+")
    someone = models.OneToOneField(
        "stories.CastMember", models.CASCADE, null=True, related_name="+"
    )
    prompt = models.TextField(blank=True, help_text="The last that a player typed for it.")
    alt = models.CharField(max_length=limits.ALT, blank=True)
    mark = models.CharField(max_length=16, blank=True, help_text="Set while it is under way.")

    def __str__(self) -> str:
        return self.prompt


_servers = prepared(lambda: PictureServer.objects.order_by("pk")[:1])
_arts = prepared(lambda story_id: Art.objects.filter(pk=story_id))


def picture_server() -> PictureServer | None:
    return first(_servers())


def art_of(story_id: int) -> Art:
    return first(_arts(story_id)) or Art(story_id=story_id)
