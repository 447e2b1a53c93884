import os
from pathlib import Path

import django_stubs_ext

from storyteller import home

django_stubs_ext.monkeypatch()

PACKAGE = Path(__file__).resolve().parent
# A wheel carries templates and static files inside the package; a checkout, beside it.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent
HOME = home.find()

SECRET_KEY = home.secret_key(HOME)
DEBUG = False

# A list can't say "any address", so storyteller.guard checks each Host before Django sees it.
ALLOWED_HOSTS = ["*"]
HOST_NAMES = os.environ.get("STORYTELLER_HOSTS", "").lower().replace(",", " ").split()

MB = 1024 * 1024
BODY_LIMIT = 2 * MB
PICTURE_BODY = 52 * MB
# Routes that take more, by URL name.
BODY_LIMITS = {
    # A passage may be a million characters, and a form spends up to 12 bytes on each.
    "home": 13 * MB,
    "play:rewrite": 13 * MB,
    "play:correct": 13 * MB,
    "documents:attach": 51 * MB,
    **{f"pictures:{name}": PICTURE_BODY for name in ("of_passage", "for_move", "cover", "cast")},
    "scenarios:new": PICTURE_BODY + 13 * MB,
    "scenarios:edit": PICTURE_BODY + 13 * MB,
    "scenarios:fill_ins": 13 * MB,
    "bundles:import": 1025 * MB,
}
DATA_UPLOAD_MAX_MEMORY_SIZE = max([BODY_LIMIT, *BODY_LIMITS.values()])
DATA_UPLOAD_MAX_NUMBER_FILES = 200
SOCKET_MESSAGE_LIMIT = 64 * 1024

# Every program on this host shares its cookies, whatever its port.
SESSION_COOKIE_NAME = "storyteller_session"
SESSION_COOKIE_AGE = 365 * 24 * 3600  # From the last day that the device was used.
SESSION_ENGINE = "storyteller.household.lookups"
AUTHENTICATION_BACKENDS = ["storyteller.household.lookups.Members"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword")
]
# Whoever forges it only makes the checks on their own request stricter.
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")

INSTALLED_APPS = [
    "storyteller",
    "storyteller.household",
    "storyteller.narration",
    "storyteller.search",
    "storyteller.painting",
    "memory.summaries",
    "memory.recall",
    "memory.lore",
    "memory.documents",
    "memory.world",
    "memory.direction",
    "stories",
    "django_htmx",
    "django.contrib.admin.apps.SimpleAdminConfig",  # Only the URLs load its pages.
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
]

MIDDLEWARE = [
    "storyteller.guard.safety_headers",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "storyteller.household.door.MembersOnly",  # Before CSRF, which would parse a stranger's upload.
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "storyteller.play.news.after_saving",
    "storyteller.narration.arrivals.watch",
]

ROOT_URLCONF = "storyteller.urls"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    },
]

DATABASES = {
    "default": {
        "ENGINE": "storyteller.database",
        "NAME": HOME / home.DATABASE,
        # Threads are pooled, and each keeps its connection.
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            # A deferred transaction that reads and then writes fails at once, despite the timeout.
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            "init_command": (
                "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL;"
                "PRAGMA cache_size=-1024;"  # KiB, for each thread. The system caches the file too.
            ),
        },
    }
}

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
STORAGES = {
    "default": {"BACKEND": "django.core.files.storage.FileSystemStorage"},
    "staticfiles": {"BACKEND": "storyteller.assets.VersionedStorage"},
}
MEDIA_ROOT = HOME / home.MEDIA

# With DEBUG off, Django would only email its errors.
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "filters": {"full_disk": {"()": "storyteller.full_disk.InOneLine"}},
    "handlers": {
        "terminal": {
            "class": "logging.StreamHandler",
            "formatter": "plain",
            "filters": ["full_disk"],
        }
    },
    "root": {"handlers": ["terminal"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},  # Its warnings are an access log of 404s.
        "bs4.dammit": {"level": "ERROR"},  # It warns of a file that we go on to refuse.
    },
}

# One language for the household, since every open view of a story is sent the same fragments.
LANGUAGE_CODE = os.environ.get("STORYTELLER_LANGUAGE") or "en"
LOCALE_PATHS = [HOME / "locale"]
USE_TZ = True
TIME_ZONE = "UTC"
