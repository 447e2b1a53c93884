from django.urls import path

from stories import views

app_name = "stories"
urlpatterns = [
    path("", views.library, name="library"),
    path("stories/<int:story_id>/rename/", views.rename_story, name="rename_story"),
    path("stories/<int:story_id>/bin/", views.bin_story, name="bin_story"),
    path("stories/<int:story_id>/share/", views.share_story, name="share_story"),
    path("stories/<int:story_id>/leave/", views.leave_story, name="leave_story"),
    path("bin/", views.show_bin, name="bin"),
    path("bin/<int:story_id>/restore/", views.restore_story, name="restore_story"),
    path("bin/empty/", views.empty_bin, name="empty_bin"),
]
