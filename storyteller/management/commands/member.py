import sys
from collections import Counter
from getpass import getpass
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management.base import CommandError, CommandParser

from stories.letters import printable
from storyteller import home
from storyteller.household import devices, members
from storyteller.household.member_forms import JoinForm, PasswordForm
from storyteller.household.owner import owner
from storyteller.management.base import PlayerCommand


class Command(PlayerCommand):
    help = "Add, list or remove the household's members, or reset a password."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        actions.add_parser("list", help="show everyone")
        add = actions.add_parser("add", help="add someone; the first becomes the owner")
        password = actions.add_parser("password", help="set a password, and sign out their devices")
        remove = actions.add_parser("remove", help="remove someone")
        for action in (add, password, remove):
            action.add_argument("name", metavar="NAME")
        fate = remove.add_mutually_exclusive_group()
        fate.add_argument("--give-to", metavar="NAME", help="who gets their stories and scenarios")
        fate.add_argument("--delete-stories", action="store_true", help="delete those for good")

    def handle(self, *, action: str, **options: Any) -> None:
        home.migrate(settings.HOME)
        try:
            getattr(self, action)(**options)
        except EOFError:
            raise CommandError("Nothing was changed.") from None

    def list(self, **options: Any) -> None:
        owner()
        signed_in = Counter(device.member_id for device in devices.signed_in())
        for member in members.everyone():
            role = "owner" if member.is_superuser else "member"
            password = "" if member.has_usable_password() else ", no password"
            self.stdout.write(
                f"{printable(member.username)} ({role}{password}): {belongings(member)}, "
                f"devices signed in: {signed_in[member.pk]}"
            )

    def add(self, *, name: str, **options: Any) -> None:
        member = User() if owner().has_usable_password() else owner()
        commit(JoinForm(ask_password() | {"name": name}, member))
        if member.is_superuser:
            self.stdout.write(
                f"{member.username} is the household's owner, and keeps the stories so far. "
                "From now on, everyone signs in."
            )
        else:
            self.stdout.write(f"{member.username} can now sign in.")

    def password(self, *, name: str, **options: Any) -> None:
        member = find(name)
        commit(PasswordForm(ask_password(), member))
        self.stdout.write(f"{member.username} has a new password, and is signed out everywhere.")

    def remove(
        self, *, name: str, give_to: str | None, delete_stories: bool, **options: Any
    ) -> None:
        member = find(name)
        if member.is_superuser:
            raise CommandError("The household's owner can't be removed.")
        has_any = member.stories.exists() or member.scenarios.exists()
        if has_any and not give_to and not delete_stories:
            self.stdout.write(f"{member.username} has {belongings(member)}.")
            give_to = input("Who gets them? Type a name, or DELETE to delete them for good: ")
            if not give_to.strip():
                raise CommandError("Nothing was changed.")
            if give_to == "DELETE":
                give_to = None
        heir = find(give_to) if give_to else None
        if heir == member:
            raise CommandError("Give them to someone who is staying.")
        members.remove(member, heir)
        self.stdout.write(f"{member.username} is no longer a member.")


def find(name: str) -> User:
    owner()
    if member := members.named(name):
        return member
    raise CommandError(f"Nobody here is called {name!r}. See `storyteller member list`.")


def belongings(member: User) -> str:
    stories, scenarios = member.stories.count(), member.scenarios.count()
    return (
        f"{stories} {'story' if stories == 1 else 'stories'} and "
        f"{scenarios} {'scenario' if scenarios == 1 else 'scenarios'}"
    )


def ask_password() -> dict[str, str]:
    """Never an argument, which other users of the machine could see. A script pipes it in."""
    if sys.stdin.isatty():
        return {"password": getpass("New password: "), "again": getpass("Again: ")}
    return dict.fromkeys(["password", "again"], input())


def commit(form: PasswordForm) -> None:
    if not form.commit():
        raise CommandError("\n".join(str(each) for said in form.errors.values() for each in said))
