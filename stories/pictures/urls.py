from django.urls import include, path

from stories.pictures import cast_views, serving, views

in_a_story = [
    path("<slug:digest>.webp", serving.story_file),
    path("pictures/", views.panel),
    path("pictures/<int:picture_id>/", views.look),
    path("pictures/for-move/", views.for_move, name="for_move"),
    path("passages/<int:passage_id>/pictures/", views.of_passage, name="of_passage"),
    path("cover/", views.cover, name="cover"),
    path("cast/new/", cast_views.edit, name="cast"),
    path("cast/mine/", cast_views.edit, {"mine": True}, name="cast"),
    path("cast/<int:cast_id>/", cast_views.edit, name="cast"),
    path("cast/<int:cast_id>/remove/", cast_views.remove),
]

app_name = "pictures"
urlpatterns = [
    path("scenarios/<int:scenario_id>/<slug:digest>.webp", serving.scenario_file),
    path("stories/<int:story_id>/", include(in_a_story)),
]
