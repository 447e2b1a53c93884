from django.urls import path

from memory.summaries import views

app_name = "summaries"
urlpatterns = [
    path("", views.so_far),
    path("<int:pk>/", views.edit),
    path("<int:pk>/rebuild/", views.act, {"deleting": False}),
    path("<int:pk>/delete/", views.act, {"deleting": True}),
]
