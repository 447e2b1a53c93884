"""Keeping the server small. Call it before the server is imported, and before any thread starts."""

import ctypes
import platform
import sys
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
