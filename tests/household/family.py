"""Members, and the devices that they are signed in on."""

from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.test import Client

from storyteller.household.owner import owner

PASSWORD = "seven grey herons"
AWAY = {"REMOTE_ADDR": "192.168.1.9", "HTTP_HOST": "den.local"}
QUICK_HASHER = ["django.contrib.auth.hashers.MD5PasswordHasher"]


def householder(name="Ada"):
    User.objects.filter(pk=owner().pk).update(username=name, password=make_password(PASSWORD))
    return owner()


def member(name):
    return User.objects.create_user(name, password=PASSWORD)


def phone(user=None):
    """A browser somewhere else on the network."""
    client = Client(**AWAY)
    if user:
        client.force_login(user)
    return client


def joining(name, password=PASSWORD):
    return {"name": name, "password": password, "again": password}


def is_signed_in(client):
    return client.get("/bin/").status_code == 200
