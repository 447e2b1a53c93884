from django.urls import path

from bundles import views

app_name = "bundles"
urlpatterns = [
    path("import/", views.import_page, name="import"),
    path("import/progress/", views.import_progress, name="progress"),
    path("stories/<int:story_id>/export/", views.export, name="export"),
]
