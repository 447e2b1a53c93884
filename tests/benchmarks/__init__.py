"""Benchmarks, which drive the real server. Importing this gives them a data folder of their own."""

import os

import django
from django.apps import apps
from django.conf import settings

from storyteller import home

if not apps.ready:
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    home.create(settings.HOME)
    home.migrate(settings.HOME)
