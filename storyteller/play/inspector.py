"""The prompt inspector: the next prompt, and that of any past narration."""

from dataclasses import dataclass
from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_safe

from stories.access import MemberRequest, playable
from stories.history.change import Stale, current
from stories.models import Passage
from storyteller import background
from storyteller.engines.protocol import EngineError
from storyteller.household.narrator import narrator_for
from storyteller.narration.fitting import prompt_for
from storyteller.narration.meter import Meter
from storyteller.narration.model import model_for
from storyteller.narration.models import PromptRecord
from storyteller.narration.parts import Part, Section, messages
from storyteller.narration.prompt import Ask
from storyteller.narration.records import recorded

TITLES = {
    Section.FIXED: gettext_lazy("Rules and set-up"),
    Section.SUMMARY: gettext_lazy("The story so far"),
    Section.STORY: gettext_lazy("Recent story"),
    Section.NOTES: gettext_lazy("Notes"),
}


@dataclass(frozen=True)
class Row:
    label: str
    why: str
    text: str
    tokens: int
    score: float | None
    source_id: int | None
    picture: str


@require_safe
def next_prompt(request: MemberRequest, story_id: int) -> HttpResponse:
    playable(request, story_id)
    context: dict[str, Any] = {"story_id": story_id, "is_next": True}
    try:
        narrator = narrator_for(story_id)
        if narrator is None:
            raise EngineError(_("No narrator is chosen yet. Choose one in Settings."))
        model = model_for(narrator.choice)
        ask = Ask(current(story_id).head.passage, narrator, model.context, ahead=True)
        prompt = background.wait_for(prompt_for(ask))
    except (EngineError, Stale) as error:
        return render(request, "play/inspector.html", context | {"problem": str(error)})
    figures = {
        "model": prompt.model,
        "context": prompt.context,
        "cached_tokens": prompt.meter.total(model.already_read(prompt.messages)),
        "cached_is_estimate": True,
    }
    context |= _laid_out(prompt.parts, prompt.meter) | {"left_out": prompt.left_out}
    return render(request, "play/inspector.html", context | {"figures": figures})


@require_safe
def past_prompt(request: MemberRequest, story_id: int, passage_id: int) -> HttpResponse:
    passage = get_object_or_404(playable(request, story_id).passages, pk=passage_id)
    context: dict[str, Any] = {"story_id": story_id, "passage": passage}
    record = PromptRecord.objects.filter(passage=passage).first()
    if record is None:
        problem = _("No prompt is on record: a player wrote this, or it came from another place.")
        return render(request, "play/inspector.html", context | {"problem": problem})
    parts, left_out = recorded(record)
    context |= _laid_out(parts, Meter(record.per_letter, record.per_other_byte, record.per_picture))
    return render(
        request, "play/inspector.html", context | {"figures": record, "left_out": left_out}
    )


def _laid_out(parts: list[Part], meter: Meter) -> dict[str, Any]:
    told = [part for part in parts if part.wording]
    passages = Passage.objects.only("turn", "kind").in_bulk([p.passage_id for p in told])
    sections = []
    for section, title in TITLES.items():
        rows = [
            Row(
                str(passages[part.passage_id]) if part.wording else part.label,
                part.why,
                part.text.strip(),
                meter.cost(part.text) + meter.picture * bool(part.picture),
                part.score,
                None if part.wording else part.passage_id,
                part.picture,
            )
            for part in parts
            if part.section == section and (part.wording or part.label)
        ]
        if rows:
            sections.append({"title": title, "rows": rows, "tokens": sum(r.tokens for r in rows)})
    prompt = messages(parts)
    first_turn = passages[told[0].passage_id].turn if told else 1
    return {
        "sections": sections,
        "sent": prompt,
        "tokens": meter.total(prompt),
        "first_turn": first_turn,
    }
