from django.urls import URLPattern

app_name = "lore"
urlpatterns: list[URLPattern] = []
