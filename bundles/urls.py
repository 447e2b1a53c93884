from django.urls import path

from bundles import views

app_name = "bundles"
urlpatterns = [
    path("import/", views.import_page, name="import"),
    path("import/progress/", views.import_progress, name="progress"),
    path("stories/<int:story_id>/export/", views.export, name="export"),
    path("scenarios/", views.list_scenarios, name="scenarios"),
    path("scenarios/<int:scenario_id>/", views.show_scenario, name="scenario"),
    path("scenarios/<int:scenario_id>/export/", views.download_scenario, name="export_scenario"),
    path("scenarios/<int:scenario_id>/share/", views.share_scenario, name="share_scenario"),
    path("scenarios/<int:scenario_id>/delete/", views.delete_scenario, name="delete_scenario"),
]
