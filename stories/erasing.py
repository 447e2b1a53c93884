"""Deleting very many rows without loading them."""

from typing import Any

from django.db import models, transaction
from django.db.models.deletion import get_candidate_relations_to_delete


@transaction.atomic
def erase(rows: models.QuerySet[Any], within: tuple[type[models.Model], ...] = ()) -> None:
    """Like `rows.delete()`, which would first hold every passage of a story in memory.

    This makes one statement for each relation, and sends no signals. `rows` is evaluated by each
    of them, so it must not be filtered on anything that goes with it.
    """
    within = (*within, rows.model)
    relations: list[Any] = list(get_candidate_relations_to_delete(rows.model._meta))
    relations = [r for r in relations if r.on_delete is not models.DO_NOTHING]
    if not all(_is_plain(relation, within) for relation in relations):
        rows.delete()
        return
    for relation in relations:
        name = relation.field.name
        dependants = relation.related_model._base_manager.filter(**{f"{name}__in": rows})
        if relation.on_delete is models.CASCADE:
            erase(dependants, within)
        else:
            dependants.update(**{name: None})
    rows._raw_delete(rows.db)


def _is_plain(relation: Any, within: tuple[type[models.Model], ...]) -> bool:
    """Django is left to deal with a loop of cascades, and with PROTECT and the like."""
    if relation.on_delete is models.CASCADE:
        return relation.related_model not in within
    return relation.on_delete is models.SET_NULL
