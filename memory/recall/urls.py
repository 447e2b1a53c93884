from django.urls import path

from memory.recall import views

app_name = "recall"
urlpatterns = [
    path("", views.panel, {"template": "recall/panel.html"}, name="panel"),
    path("list/", views.panel, {"template": "recall/list.html"}, name="list"),
    path("progress/", views.status, name="progress"),
    path("add/", views.add, name="add"),
    path("close/", views.close, name="close"),
    path("<int:memory_id>/", views.edit, name="edit"),
    *(
        path(f"<int:memory_id>/{action}/", views.mark, {"action": action}, name=action)
        for action in views.MARKS
    ),
]
