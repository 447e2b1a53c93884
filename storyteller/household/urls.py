from django.urls import path

from storyteller.household import people, signing_in, views, welcome

app_name = "household"
urlpatterns = [
    path("sign-in/", signing_in.sign_in, name="sign_in"),
    path("sign-out/", signing_in.sign_out, name="sign_out"),
    path("set-up/", signing_in.set_up, name="set_up"),
    path("join/<slug:secret>/", signing_in.join, name="join"),
    path("people/", people.people, name="people"),
    path("people/password/", people.change_password, name="password"),
    path("people/<int:member_id>/remove/", people.remove, name="remove"),
    path("devices/<slug:mark>/sign-out/", people.sign_out_device, name="sign_out_device"),
    path("invitations/new/", people.invite, name="invite"),
    path(
        "invitations/<int:invitation_id>/cancel/",
        people.cancel_invitation,
        name="cancel_invitation",
    ),
    path("welcome/", welcome.welcome, name="welcome"),
    path("welcome/skip/", welcome.skip, name="skip"),
    path("settings/", views.settings, name="settings"),
    path("settings/connection/", views.connection, name="connection"),
    path("settings/pull/", views.pull, name="pull"),
    path("settings/download/", views.download, name="download"),
    path("stories/<int:story_id>/narrator/", views.story_narrator, name="story_narrator"),
]
