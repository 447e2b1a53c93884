"""A disk that can be filled: a small one of its own where one can be mounted, as by root.

Otherwise the processes that use it are forbidden to write to any file, which needs no rights.
STORYTELLER_DISK=limited chooses that anywhere.
"""

import os
import resource
import shutil
import subprocess
import sys
from contextlib import contextmanager, suppress

from tests.server import STORYTELLER

NO_LIMIT = resource.RLIM_INFINITY


def limited_to(size):
    """The `storyteller` command, unable to make any file longer than this."""
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({size}, {NO_LIMIT}))"
    return sys.executable, "-c", f"{limit}; from storyteller.cli import main; main()"


class Limited:
    command = limited_to(0)  # For a process that starts while it is full.

    def __init__(self, path):
        self.path = path

    def fill(self, server=None):
        self._limit(server, 0)

    def clear(self, server=None):
        self._limit(server, NO_LIMIT)

    def _limit(self, server, size):
        if server and server.running:
            resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, NO_LIMIT))


class Mounted(Limited):
    command = STORYTELLER

    def fill(self, server=None):
        assert self.path.is_mount()
        with (self.path / "filler").open("ab", buffering=0) as filler, suppress(OSError):
            while filler.write(bytes(2**20)):
                pass
        assert not shutil.disk_usage(self.path).free

    def clear(self, server=None):
        (self.path / "filler").unlink()


@contextmanager
def small_disk(path):
    path.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=128m,mode=700", "tmpfs", path]
    may_mount = os.geteuid() == 0 and os.environ.get("STORYTELLER_DISK") != "limited"
    if not may_mount or subprocess.run(mount, capture_output=True).returncode:
        yield Limited(path)
        return
    try:
        yield Mounted(path)
    finally:
        subprocess.run(["umount", "--lazy", path], check=True)
