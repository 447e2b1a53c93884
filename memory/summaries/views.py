"""“The story so far”, at the top of the Memory panel."""

from django import forms
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from memory.summaries import editing
from memory.summaries.models import Summary
from stories.access import MemberRequest, playable
from stories.addresses import number
from stories.fields import Words
from stories.history.change import current
from stories.history.line import snapshot

FIRST_PAGE, PAGE = 3, 12  # The first is short, since memories come under it.
STALE = _("That summary has changed, or is no longer on this storyline. Nothing was done.")
IMPORTED = _("That summary came with an import, so it can’t be rebuilt. You can edit it.")


class EditForm(forms.Form):
    text = Words(
        max_length=editing.LONGEST,
        error_messages={
            "required": _("Write something first, or cancel and delete the summary."),
            "max_length": _("That is %(show_value)d characters, and the most is %(limit_value)d."),
        },
    )


@require_safe
def so_far(request: MemberRequest, story_id: int) -> HttpResponse:
    playable(request, story_id)
    return _page(request, story_id)


@require_http_methods(["GET", "POST"])
def edit(request: MemberRequest, story_id: int, pk: int) -> HttpResponse:
    playable(request, story_id)
    with transaction.atomic() if request.method == "POST" else snapshot():
        # On any storyline: another view may have moved the head while this was being typed.
        summary = Summary.objects.filter(story=story_id, pk=pk).first()
        if request.method == "GET":
            if summary is None:
                return _page(request, story_id, notice=str(STALE))
            form, is_stale = EditForm(initial={"text": summary.text}), False
        else:
            form, is_stale = EditForm(request.POST), not _is_current(request, summary)
            if summary and not is_stale and form.is_valid():
                editing.write(summary, form.cleaned_data["text"].strip())
                return _page(request, story_id)
    context = {
        "summary": summary,
        "form": form,
        "is_stale": is_stale,
        "upto": number(request, "upto"),
    }
    return render(request, "summaries/edit.html", context | {"pk": pk})


@require_POST
def act(request: MemberRequest, story_id: int, pk: int, *, deleting: bool) -> HttpResponse:
    playable(request, story_id)
    with transaction.atomic():
        line = current(story_id).line
        summary = Summary.objects.on(line).filter(pk=pk).first()
        if summary is None or not _is_current(request, summary):
            return _page(request, story_id, notice=str(STALE))
        if deleting:
            editing.write(summary, "")
        elif Summary.objects.rebuildable().filter(pk=pk).exists():
            editing.rebuild(line, summary)
        else:
            return _page(request, story_id, notice=str(IMPORTED))
    return _page(request, story_id)


def _is_current(request: MemberRequest, summary: Summary | None) -> bool:
    return summary is not None and request.POST.get("version") == str(summary.version)


def _page(request: MemberRequest, story_id: int, notice: str = "") -> HttpResponse:
    upto = number(request, "upto")  # The depth that the page starts from, or 0 for the newest.
    with snapshot():
        line = current(story_id).line
        rows = Summary.objects.on(line, upto or None)
        size = PAGE if upto else FIRST_PAGE
        beyond = rows.stretches().values_list("depth", flat=True)[size : size + 1]
        older = next(iter(beyond), 0)
        shown = list(rows.filter(depth__gt=older).order_by("-depth", "-is_rollup"))
    context = {"summaries": shown, "upto": upto, "older": older, "notice": notice}
    return render(request, "summaries/so_far.html", context)
