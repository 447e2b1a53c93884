from django.urls import path

from storyteller.household import views, welcome

app_name = "household"
urlpatterns = [
    path("welcome/", welcome.welcome, name="welcome"),
    path("welcome/skip/", welcome.skip, name="skip"),
    path("settings/", views.settings, name="settings"),
    path("settings/connection/", views.connection, name="connection"),
    path("settings/pull/", views.pull, name="pull"),
    path("settings/download/", views.download, name="download"),
    path("stories/<int:story_id>/narrator/", views.story_narrator, name="story_narrator"),
]
