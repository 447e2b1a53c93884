"""Django's SQLite backend, in which a writer starts the moment that the one before it ends.

SQLite's own way is to sleep and try again, for longer each time, so in a full house a quick
command can lose to one newcomer after another.
"""

import threading

from django.db.backends.sqlite3 import base, features

_writing = threading.Lock()
PATIENCE = 5  # Seconds. Behind a longer write, such as an import, SQLite's own waiting takes over.


class Features(features.DatabaseFeatures):
    # `WHERE flag`, not `WHERE flag = ?`. To match a partial index with a bound value, SQLite plans
    # the statement again each time that it runs.
    has_native_boolean_field = True


class DatabaseWrapper(base.DatabaseWrapper):
    features_class = Features
    transaction_mode: str | None
    _is_writing = False

    def _start_transaction_under_autocommit(self) -> None:
        if self.transaction_mode == "IMMEDIATE":
            self._is_writing = _writing.acquire(timeout=PATIENCE)
        try:
            super()._start_transaction_under_autocommit()  # type: ignore[misc]
        except BaseException:
            self._let_go()
            raise

    def _set_autocommit(self, autocommit: bool) -> None:
        """Every transaction ends here, unless its connection is closed."""
        self._let_go()
        super()._set_autocommit(autocommit)  # type: ignore[misc]

    def _close(self) -> None:
        try:
            super()._close()  # type: ignore[misc]
        finally:
            self._let_go()

    def _let_go(self) -> None:
        if self._is_writing:
            self._is_writing = False
            _writing.release()
