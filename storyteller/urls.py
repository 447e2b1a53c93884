import sys

from django.contrib import admin
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.urls import include, path
from django.views.decorators.http import require_safe
from django.views.defaults import server_error

from memory.direction.views import household_interval
from stories.views import library
from storyteller import assets, full_disk, reading
from storyteller.household.owner import owner_only
from storyteller.household.welcome import until_chosen

admin.autodiscover()


@login_not_required
def health(request: HttpRequest) -> HttpResponse:
    """An empty view behind all the middleware: the least that any request costs."""
    return HttpResponse()


@login_not_required
@require_safe
def shortcuts(request: HttpRequest) -> HttpResponse:
    return render(request, "shortcuts.html")


def handler500(request: HttpRequest) -> HttpResponse:
    if not full_disk.caused(sys.exception()):
        return server_error(request)
    why = full_disk.explanation()
    if "HX-Request" in request.headers:
        return HttpResponse(why, "text/plain; charset=utf-8", full_disk.STATUS)
    return HttpResponse(render_to_string("507.html", {"why": why}), status=full_disk.STATUS)


urlpatterns = [
    path("health/", health, name="health"),
    # Early, since Django tries each pattern in turn.
    path("stories/<int:story_id>/", include("storyteller.play.urls")),
    path("static/<path:name>", assets.serve),
    path("favicon.ico", assets.serve, {"name": "icons/favicon.ico"}),
    path("shortcuts/", shortcuts, name="shortcuts"),
    path("", until_chosen(library), name="home"),
    path("", include("stories.urls")),
    path("", include("stories.pictures.urls")),
    path("", include("storyteller.household.urls")),
    path("", include("storyteller.painting.urls")),
    path("", include("bundles.urls")),
    path("", include("storyteller.scenarios.urls")),
    path("", include("storyteller.search.urls")),
    path("settings/direction/", owner_only(household_interval), name="review_interval"),
    path("stories/<int:story_id>/read/", reading.read, name="read"),
    path("stories/<int:story_id>/", include("storyteller.map.urls")),
    path("stories/<int:story_id>/", include("memory.urls")),
    path("admin/", admin.site.urls),
]
