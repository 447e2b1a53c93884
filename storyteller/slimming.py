"""Keeping the server small. Call it before the server is imported, and before any thread starts."""

import ctypes
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

# Twisted's TLS and httpx's command line. Each is loaded if it is installed, and we use neither.
UNUSED = ("OpenSSL", "httpx._main")
M_ARENA_MAX = -8  # From glibc's malloc.h.


def slim() -> None:
    modules: dict[str, Any] = sys.modules
    for name in UNUSED:
        modules.setdefault(name, None)  # Importing it now fails, as if it were not there.
    if platform.libc_ver()[0] == "glibc":
        # Otherwise each thread keeps a heap of its own, as large as the most that it ever needed.
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)


@contextmanager
def postponing(module: str) -> Iterator[None]:
    """Meanwhile, whoever imports this module does so lazily."""
    sys.set_lazy_imports_filter(lambda _importer, name, _names: name == module)
    sys.set_lazy_imports("all")
    try:
        yield
    finally:
        sys.set_lazy_imports("normal")
        sys.set_lazy_imports_filter(None)
