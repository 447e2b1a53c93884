from django.urls import path

from memory.lore import views

app_name = "lore"
urlpatterns = [
    path("", views.panel, name="panel"),
    path("list/", views.panel, {"template": "lore/list.html"}, name="list"),
    path("new/", views.edit, name="new"),
    path("<int:card_id>/", views.edit, name="edit"),
    path("<int:card_id>/delete/", views.delete, name="delete"),
]
