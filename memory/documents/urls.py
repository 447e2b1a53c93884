from django.urls import path

from memory.documents import views

app_name = "documents"
urlpatterns = [
    path("", views.panel, name="panel"),
    path("list/", views.listed, name="list"),
    path("attach/", views.attach, name="attach"),
    path("<int:document_id>/remove/", views.remove, name="remove"),
]
