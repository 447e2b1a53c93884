from django.urls import path

from memory.direction import views

app_name = "direction"
urlpatterns = [
    path("", views.card, name="card"),
    path("suggest/", views.suggest, name="suggest"),
    path("answer/", views.answer, name="answer"),
    path("interval/", views.story_interval, name="interval"),
]
