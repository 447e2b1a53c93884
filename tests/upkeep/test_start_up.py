import sys

from django.db.migrations.loader import MigrationLoader

from storyteller.upkeep import upgrading
from tests.server import Server, run

HEAVY = {
    *("httpx", "psutil", "numpy", "PIL", "twisted", "daphne", "filelock", "bs4", "markdown_it"),
    *("storyteller.engines", "stories.admin", "django.db.migrations.executor"),
}
TELLING = "import sys; from storyteller.cli import main; main(); print(*sys.modules)"


def test_export_and_import_load_no_heavy_library(tmp_path):
    def loaded(*arguments):
        finished = run(tmp_path / "home", *arguments, command=(sys.executable, "-c", TELLING))
        assert finished.returncode == 0, finished.stderr
        return set(finished.stdout.split())

    (tmp_path / "tale.txt").write_text("Once upon a time.")
    assert "django.db.migrations.executor" in loaded("import", tmp_path / "tale.txt")

    assert not loaded("export", 1, "-o", tmp_path / "tale.zip") & {*HEAVY, "regex"}
    assert not loaded("import", tmp_path / "tale.zip") & HEAVY


def test_the_server_starts_without_what_it_has_no_use_for(tmp_path):
    telling = TELLING.replace("*sys.modules", "*filter(sys.modules.get, list(sys.modules))")
    with Server(tmp_path, command=(sys.executable, "-c", telling)) as server:
        pass
    loaded = set(server.log.split())

    assert {"twisted", "httpx"} <= loaded
    assert not loaded & {"OpenSSL", "rich", "pygments", "numpy", "PIL"}


def test_the_migrations_found_by_name_are_those_that_django_loads():
    assert upgrading.known() == {".".join(key) for key in MigrationLoader(None).disk_migrations}
