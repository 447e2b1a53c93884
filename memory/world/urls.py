from django.urls import path

from memory.world import views

app_name = "world"
urlpatterns = [
    path("", views.panel),
    path("switch/", views.switch),
    path("entry/<slug:section>/", views.entry),
    path("value/", views.value),
    path("trackers/", views.trackers),
    path("tracker/", views.tracker),
]
