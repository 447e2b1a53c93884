"""A window on the tree. It changes nothing: only `stories.history` keeps the tree whole."""

from typing import Any

from django.contrib import admin
from django.core.paginator import Paginator
from django.db.models import Exists, Model, OuterRef, QuerySet
from django.db.models.functions import Left
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.text import Truncator
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from stories.models import Branch, Head, LineStep, Passage, Story

PASSAGES_A_PAGE = 50
LONGEST_SHOWN = 5000  # In a branch's text. A passage's own page has it whole.
SET_UP = ["premise", "instructions", "persona", "authors_note"]


def _link_to_list(model: type[Model], label: object, **filters: int) -> str:
    address = reverse(f"admin:stories_{model._meta.model_name}_changelist", query=filters)
    return format_html('<a href="{}">{}</a>', address, label)


def _link(row: Model) -> str:
    address = reverse(f"admin:stories_{row._meta.model_name}_change", args=[row.pk])
    return format_html('<a href="{}">{}</a>', address, row)


def _previews(passages: QuerySet[Passage], length: int) -> QuerySet[Passage]:
    """Add `words`, one character over `length` so that a cut can be told, and `on_line`."""
    return passages.defer("text").annotate(
        words=Left("text", length + 1), on_line=Exists(LineStep.objects.filter(pk=OuterRef("pk")))
    )


class ReadOnly(admin.ModelAdmin[Any]):
    actions = None
    ordering = ["-pk"]
    list_per_page = 50
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    joined: list[str] = []
    deferred: list[str] = []

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).select_related(*self.joined).defer(*self.deferred)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


@admin.register(Story)
class StoryAdmin(ReadOnly):
    joined = ["owner"]
    list_display = ["title", "owner", "created_at", "binned_at", "contents"]
    list_filter = [("binned_at", admin.EmptyFieldListFilter)]
    search_fields = ["title", "premise", "owner__username"]
    fields = ["title", "owner", "contents", *SET_UP, "version", "created_at", "binned_at"]

    @admin.display(description=_("contents"))
    def contents(self, story: Story) -> str:
        links = (
            (_link_to_list(model, model._meta.verbose_name_plural, story__id__exact=story.pk),)
            for model in (Branch, Passage, Head)
        )
        return format_html_join(" · ", "{}", links)


@admin.register(Branch)
class BranchAdmin(ReadOnly):
    joined = ["story", "forked_from"]
    deferred = ["forked_from__text", *(f"story__{name}" for name in SET_UP)]
    list_display = ["__str__", "story", "fork_point", "depth", "left_at", "left_depth"]
    list_filter = [("left_at", admin.EmptyFieldListFilter)]
    search_fields = ["name", "story__title"]
    fields = ["story", "name", "fork_point", "depth", "left_at", "left_depth"]

    @admin.display(description=_("fork point"), ordering="forked_from__depth")
    def fork_point(self, branch: Branch) -> str:
        if (passage := branch.forked_from) is None:
            return self.get_empty_value_display()
        parent = _link(Branch(pk=passage.branch_id))
        return format_html(
            gettext("{passage} of {branch}, at depth {depth}"),
            passage=_link(passage),
            branch=parent,
            depth=passage.depth,
        )

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **options: Any
    ) -> HttpResponse:
        passages = context["original"].passages.filter(depth__gt=0).order_by("depth", "pk")
        pages = Paginator(_previews(passages, LONGEST_SHOWN), PASSAGES_A_PAGE)
        page = pages.get_page(request.GET.get("page"))
        context |= {
            "page": page,
            "page_numbers": pages.get_elided_page_range(page.number),
            "longest": LONGEST_SHOWN,
        }
        return super().render_change_form(request, context, *args, **options)


@admin.register(Passage)
class PassageAdmin(ReadOnly):
    joined = ["story", "branch"]
    deferred = [f"story__{name}" for name in SET_UP]
    list_display = ["words", "kind", "story__title", "branch", "depth", "take", "on_line"]
    list_filter = ["kind", "last_read"]
    search_fields = ["text", "story__title"]
    sortable_by = ["depth"]
    fields = [
        *("story", "branch", "parent", "next_takes", "kind", "text", "earlier_wordings"),
        *("author", "created_at", "turn", "depth", "take", "last_read", "on_line"),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Passage]:
        return _previews(super().get_queryset(request), 100)

    @admin.display(description=_("text"))
    def words(self, passage: Any) -> str:
        return Truncator(passage.words).chars(100)

    @admin.display(description=_("on the line"), boolean=True)
    def on_line(self, passage: Any) -> bool:
        return bool(passage.on_line)

    @admin.display(description=_("what follows"))
    def next_takes(self, passage: Passage) -> str:
        if not passage.continued:
            return self.get_empty_value_display()
        return _link_to_list(Passage, _("Its takes"), parent__id__exact=passage.pk)

    @admin.display(description=_("earlier wordings"))
    def earlier_wordings(self, passage: Passage) -> str:
        wordings = passage.earlier_wordings.order_by("-number").values_list("number", "text")
        return format_html_join("", "<p>{}. {}</p>", wordings) or self.get_empty_value_display()


@admin.register(Head)
class HeadAdmin(ReadOnly):
    joined = ["story", "passage"]
    deferred = ["passage__text", *(f"story__{name}" for name in SET_UP)]
    list_display = ["story", "reading", "version", "played_at"]
    search_fields = ["story__title"]
    fields = ["story", "passage", "version", "revision", "played_at"]

    @admin.display(description=_("passage"))
    def reading(self, head: Head) -> str:
        return _link(head.passage)
