from django.urls import path

from storyteller.map import previews, views

urlpatterns = [
    path("map/", views.story_map),
    path("map/line/", previews.storyline),
    path("map/storylines/<int:storyline_id>/", previews.storyline),
    path("map/save-points/<int:pk>/", previews.save_point),
    path("saved/", views.listed),
    path("save-points/", views.listed, {"kind": "save_points"}),
    path("storylines/", views.listed, {"kind": "storylines"}),
]
