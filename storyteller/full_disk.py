"""A full disk can stop any write, so it is recognised and explained in one place."""

import errno
import logging
import sqlite3

from django.utils.translation import gettext as _

STATUS = 507
_SYSTEM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# SQLite calls a spent quota, or no room for its shared memory, an I/O error.
_SQLITE = (
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR_WRITE,
    sqlite3.SQLITE_IOERR_SHMOPEN,
    sqlite3.SQLITE_IOERR_SHMSIZE,
)


def caused(error: BaseException | None) -> bool:
    if error is None:
        return False
    return (
        getattr(error, "errno", None) in _SYSTEM
        or getattr(error, "sqlite_errorcode", None) in _SQLITE
        or caused(error.__cause__ or error.__context__)
    )


def explanation() -> str:
    return _(
        "Storyteller could not write to its disk. Check that the disk has room, and try again. "
        "All that was already saved is safe."
    )


class InOneLine(logging.Filter):
    """In the terminal, a traceback would make it look like a fault of ours."""

    def filter(self, record: logging.LogRecord) -> bool:
        if record.exc_info and caused(error := record.exc_info[1]):
            record.msg, record.args = f"{record.getMessage()}: {error}. {explanation()}", None
            record.exc_info = None
        return True
