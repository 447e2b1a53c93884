import sqlite3
from contextlib import closing

from stories.models import Scenario
from stories.pictures import cleaning
from stories.pictures import files as pictures
from storyteller.home import DATABASE
from storyteller.household.owner import owner
from tests.bundles.helpers import picture


def sql(folder, statement):
    """Around Django, and so around the foreign keys."""
    with closing(sqlite3.connect(folder / DATABASE)) as database, database:
        return database.execute(statement).fetchall()


def pictured():
    digest = pictures.keep(cleaning.clean(picture()))
    return Scenario.objects.create(owner=owner(), title="The Pilot", picture=digest)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def spoil(folder, table):
    """Overwrite a table's first page, as a failing disk would."""
    ((page,),) = sql(folder, f"SELECT rootpage FROM sqlite_master WHERE name = '{table}'")
    with (folder / DATABASE).open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
