import errno
import threading
import webbrowser
from argparse import ArgumentTypeError
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser
from filelock import Timeout

from storyteller import home
from storyteller.household import lan
from storyteller.household.owner import owner
from storyteller.management.base import PlayerCommand
from storyteller.slimming import slim
lazy from storyteller.server import CannotListen, serve  # It installs Twisted's reactor.

DEFAULT_PORT = 8000


def port(text: str) -> int:
    if not 0 <= int(text) <= 65535:
        raise ArgumentTypeError("a port is a number from 0 to 65535")
    return int(text)


class Command(PlayerCommand):
    help = "Start Storyteller and open it in the browser. This is the default."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--port",
            type=port,
            default=DEFAULT_PORT,
            help="the port to serve on, or 0 for any free one (default: %(default)s)",
        )
        parser.add_argument(
            "--lan",
            action="store_true",
            dest="on_lan",
            help="serve the other devices on your network too; everyone then signs in",
        )
        parser.add_argument("--no-browser", action="store_true", help="don't open the browser")

    def handle(self, *, port: int, on_lan: bool, no_browser: bool, **options: Any) -> None:
        lock = home.server_lock(settings.HOME)
        address_file = settings.HOME / "server-address"
        try:
            lock.acquire()
        except Timeout:
            where = f" at {address_file.read_text()}" if address_file.exists() else ""
            raise CommandError(
                f"Storyteller is already running{where} on the data folder {settings.HOME}. "
                "Use that one, or stop it first."
            ) from None
        address_file.unlink(missing_ok=True)

        def announce(address: str) -> None:
            address_file.write_text(address)
            self.stdout.write(f"Storyteller is at {address}")
            if on_lan:
                self.show_the_way()
            self.stdout.write("Press Ctrl-C to stop.")
            self.stdout.flush()
            if not no_browser:
                # Some browsers don't return until they are closed.
                threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

        slim()
        home.migrate(settings.HOME)
        self.has_owner = not on_lan or owner().has_usable_password()
        try:
            serve(port, announce, on_lan=on_lan)
        except CannotListen as error:
            reason = (
                "another program is using it" if error.errno == errno.EADDRINUSE else error.strerror
            )
            raise CommandError(
                f"Can't serve on port {port}: {reason}. Choose another with --port."
            ) from None
        finally:
            address_file.unlink(missing_ok=True)
            lock.release()

    def show_the_way(self) -> None:
        if addresses := lan.addresses():
            self.stdout.write(f"On other devices, open {' or '.join(addresses)}")
            blocks = str(self.stdout.encoding).lower() == "utf-8"
            self.stdout.write(lan.code_as_text(addresses[0], blocks=blocks))
        else:
            self.stdout.write("This computer is not on a home network just now.")
        if not self.has_owner:
            self.stdout.write(
                "First choose your name and password: in a browser on this computer, "
                "or with `storyteller member add NAME`."
            )
