from django.urls import include, path

urlpatterns = [
    path(f"{part}/", include(f"memory.{part}.urls"))
    for part in ("summaries", "recall", "lore", "documents", "world", "direction")
]
