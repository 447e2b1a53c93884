from django.urls import path

from stories.pictures import serving

app_name = "pictures"
urlpatterns = [
    path("scenarios/<int:scenario_id>/<slug:digest>.webp", serving.scenario_file),
    path("stories/<int:story_id>/<slug:digest>.webp", serving.story_file),
]
