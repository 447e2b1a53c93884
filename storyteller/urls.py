from django.contrib import admin
from django.urls import include, path

urlpatterns = [
    path("", include("stories.urls")),
    path("", include("storyteller.household.urls")),
    path("stories/<int:story_id>/", include("storyteller.play.urls")),
    path("stories/<int:story_id>/", include("memory.urls")),
    path("admin/", admin.site.urls),
]
