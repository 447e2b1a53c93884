from django.urls import path

from storyteller.search import views

STORY = "stories/<int:story_id>/"

app_name = "search"
urlpatterns = [
    path("search/", views.search_library, name="library"),
    path(STORY + "search/", views.search_story, {"template": "search/panel.html"}),
    path(STORY + "search/results/", views.search_story, {"template": "search/results.html"}),
    path(STORY + "passages/<int:passage_id>/", views.look),
]
