from django.urls import include, path

from storyteller.painting import setting_up, views

in_a_story = [
    path("art/", setting_up.story),
    path("passages/<int:passage_id>/illustrate/", views.illustrate),
    path("passages/<int:passage_id>/paint/", views.paint_passage),
    path("cast/<int:cast_id>/paint/", views.paint_portrait),
    path("paintings/withdraw/", views.withdraw),
]

app_name = "painting"
urlpatterns = [
    path("settings/painting/", setting_up.household, name="settings"),
    path("stories/<int:story_id>/", include(in_a_story)),
]
