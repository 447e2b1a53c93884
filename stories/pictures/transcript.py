"""What the transcript shows of pictures. It comes with the passages, in their own query."""

from django.db.models import Case, F, FilteredRelation, OuterRef, Q, QuerySet, Subquery, When

from stories.models import CastMember, Passage


def with_pictures(passages: QuerySet[Passage]) -> QuerySet[Passage]:
    """Add the `picture_id`, `digest` and `alt` of the one shown, and the author's `portrait`."""
    author = OuterRef("author")
    played = CastMember.objects.filter(
        Q(member=author) | Q(is_persona=True, story__owner=author), story=OuterRef("story")
    )
    left = CastMember.objects.filter(character=OuterRef("made_as"))
    return passages.alias(
        picture=FilteredRelation("pictures", condition=Q(pictures__shown=True))
    ).annotate(
        picture_id=F("picture__pk"),
        digest=F("picture__digest"),
        alt=F("picture__alt"),
        portrait=Case(
            When(made_as__isnull=False, then=Subquery(left.values("portrait"))),
            When(author__isnull=False, then=Subquery(played.values("portrait")[:1])),
        ),
    )
