"""A scenario from an idea, by the model. It goes into the editor, and nothing is saved."""

import json
from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_http_methods

from bundles import document
from memory.answers import line_of, salvage
from stories import limits
from stories.access import MemberRequest
from stories.fields import Words
from storyteller.engines.protocol import EngineError, Overflow
from storyteller.narration import errands
from storyteller.scenarios import editor
from storyteller.scenarios.forms import ScenarioForm

LONGEST_IDEA = 2000
TOKENS = 900
SECONDS = 280  # Browsers give up on a page at five minutes.
TAGS, CARDS = 3, 3

# Given a description of each field, a small model copies the descriptions. So it gets an example.
EXAMPLE = {
    "premise": "A bakery's yeast has begun to talk, and it knows who robbed the bank next door. "
    "The robbers are regular customers.",
    "main_character": "Pia Marchetti, the night baker, who owes everyone money.",
    "opening_scene": "You are elbow-deep in dough when it clears its throat. “Under the flour "
    "sacks,” it says. You lift one, and find a bag of banknotes. Then the shop bell rings, "
    "three hours before opening time.",
    "title": "Proof",
    "blurb": "The only witness is rising in a warm bowl.",
    "genres": ["crime", "comedy"],
    "people_and_places": [
        {"name": "Mr Lund", "description": "A polite locksmith, who planned the robbery."},
        {"name": "Oven Lane", "description": "A dead-end street with a tunnel under it."},
    ],
}
ROLE = (
    "You turn an idea into the start of an interactive story, in the language of the idea. "
    'The opening scene calls the player "you", and stops when they must act. You answer in JSON.'
    f"\n\nIdea: talking bread\n{json.dumps(EXAMPLE, ensure_ascii=False)}"
)
QUESTION = "Now write a new one, with new names and a longer opening scene.\n\nIdea: {idea}"


def _object(**fields: Any) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": fields,
        "required": list(fields),
        "additionalProperties": False,
    }


def _list(items: dict[str, Any], least: int, most: int) -> dict[str, Any]:
    return {"type": "array", "items": items, "minItems": least, "maxItems": most}


def _string(most: int) -> dict[str, Any]:
    return {"type": "string", "maxLength": most}


# What matters most comes first, in case the answer is cut short.
SCHEMA = _object(
    premise=_string(700),
    main_character=_string(300),
    opening_scene=_string(1400),
    title=_string(80),
    blurb=_string(300),
    genres=_list(_string(30), 1, TAGS),
    people_and_places=_list(_object(name=_string(60), description=_string(300)), 2, CARDS),
)


class IdeaForm(forms.Form):
    idea = Words(
        label=_("Your idea"),
        max_length=LONGEST_IDEA,
        error_messages={"required": _("Write an idea first. A few words will do.")},
        widget=forms.Textarea(
            {
                "rows": 4,
                "dir": "auto",
                "autofocus": True,
                "placeholder": _("A night train on which each carriage is a year earlier…"),
            }
        ),
    )

    def __init__(self, data: Any) -> None:
        super().__init__(data, label_suffix="")
        del self.fields["idea"].widget.attrs["maxlength"]


@require_http_methods(["GET", "HEAD", "POST"])
def draft(request: MemberRequest) -> HttpResponse:
    form = IdeaForm(request.POST if request.method == "POST" else None)

    def ask_again(why: Any = None) -> HttpResponse:
        if why:
            form.add_error(None, why)
        return render(request, "scenarios/draft.html", {"form": form})

    def show(answer: errands.Answer | EngineError) -> HttpResponse:
        if isinstance(answer, Overflow):
            return ask_again(_("The idea is too long for this narrator’s context. Shorten it."))
        if isinstance(answer, EngineError):
            return ask_again(str(answer))
        if (content := read(answer.text)) is None:
            return ask_again(
                _("The narrator’s answer was not a scenario. Try again, or say a little more.")
            )
        filled = ScenarioForm(None, None, content)
        filled.drafted = [(card.title, card.text) for card in content.lore]
        return editor.page(request, filled, content, idea=idea, is_cut=answer.cut)

    if not form.is_valid():
        return ask_again()
    idea = form.cleaned_data["idea"]
    return errands.respond(request, errand_for(idea), show)


def errand_for(idea: str) -> errands.Errand:
    question = QUESTION.format(idea=idea.strip())
    return errands.Errand(question, TOKENS, role=ROLE, schema=SCHEMA, seconds=SECONDS)


def read(answer: str) -> document.Scenario | None:
    """What is whole, new and of the right kind. None if there is no premise and no opening."""
    given = salvage(answer)
    given = {name: it for name, it in given.items() if name == "genres" or it != EXAMPLE.get(name)}
    premise, opening = _text(given.get("premise")), _text(given.get("opening_scene"))
    if not (premise or opening):
        return None
    named = {
        _line(each.get("name")): _text(each.get("description"))
        for each in _items(given.get("people_and_places"), CARDS)
        if isinstance(each, dict)
    }
    tags = (_line(each).lower() for each in _items(given.get("genres"), TAGS))
    return document.Scenario(
        title=_line(given.get("title")),
        description=_text(given.get("blurb")),
        tags=list(dict.fromkeys(filter(None, tags))),
        premise=premise,
        persona=_text(given.get("main_character")),
        openings=[opening] if opening else [],
        lore=[document.Card(name, text) for name, text in named.items() if name and text],
    )


def _text(value: object) -> str:
    return value.replace("\0", "").strip() if isinstance(value, str) else ""


def _line(value: object) -> str:
    return line_of(value)[: limits.NAME]


def _items(value: object, most: int) -> list[object]:
    return value[:most] if isinstance(value, list) else []
