"""From the household's settings and a subject to an order, and from its picture to a row."""

import secrets

from django.db import transaction
from django.utils.translation import gettext as _

from memory.cast import in_scene
from stories.models import CastMember, Passage
from stories.pictures import cast, cleaning, files, scenes
from storyteller.engines.painters import Order, PainterKind, Setup
from storyteller.engines.painters.protocol import MOST_REFERENCES
from storyteller.engines.protocol import EngineError
from storyteller.painting import commissions
from storyteller.painting.board import Painting, Subject
from storyteller.painting.models import Art, PictureServer

REFERENCE_SIDE = 768
# For each size: shapes of about that area, in the multiples of 64 that every model takes.
SCENES = {512: (640, 448), 768: (960, 640), 1024: (1216, 832)}
PORTRAITS = {512: (448, 576), 768: (704, 832), 1024: (896, 1152)}


def setup_of(server: PictureServer) -> Setup:
    same = ("ca_file", "api_key", "model", "workflow", "folder", "negative", "sampler")
    return Setup(
        PainterKind(server.kind),
        server.url,
        **{name: getattr(server, name) for name in same},
        steps=server.steps,
        guidance=server.guidance,
        seconds=server.minutes * 60,
    )


def order_for(painting: Painting, server: PictureServer) -> Order:
    subject, seed = painting.subject, 1 + secrets.randbelow(2**31 - 1)
    if isinstance(subject, CastMember):
        return Order(painting.prompt, *PORTRAITS[server.size], seed)
    present = in_scene(subject) if server.sends_portraits else []
    digests = [someone.portrait for someone in present if someone.portrait][:MOST_REFERENCES]
    faces = [face for digest in digests if (face := files.as_jpeg(digest, REFERENCE_SIDE))]
    return Order(painting.prompt, *SCENES[server.size], seed, faces)


def is_wanted(subject: Subject, server: PictureServer) -> bool:
    rows = type(subject).objects.filter(pk=subject.pk, story__binned_at=None)
    return rows.exists() and PictureServer.objects.filter(url=server.url).exists()


def hang(painting: Painting, order: Order, data: bytes, server: PictureServer) -> None:
    """Give the picture to its subject, wherever the head has gone since."""
    try:
        picture = cleaning.clean(data)
    except cleaning.BadPicture as error:
        said = _("What came from the picture server is not a picture. Its own log may say why.")
        raise EngineError(said) from error
    subject = painting.subject
    with transaction.atomic():
        if not is_wanted(subject, server):
            return
        commissions.fulfil(painting)
        if isinstance(subject, Passage):
            scenes.attach(
                subject,
                picture,
                alt=painting.alt,
                prompt=order.prompt,
                seed=order.seed,
                asked_at=painting.asked_at,
            )
        else:
            cast.give_portrait(subject, picture, prompt=order.prompt, seed=order.seed)


@transaction.atomic
def is_news(subject: Subject, server: PictureServer) -> bool:
    """That this server takes no portraits. It is news once for each story."""
    if not is_wanted(subject, server):
        return False
    Art.objects.get_or_create(story_id=subject.story_id)
    untold = Art.objects.filter(pk=subject.story_id).exclude(told_of=str(server))
    return bool(untold.update(told_of=str(server)))
