from typing import Annotated, Any

from django.utils.translation import gettext as _
from typer import Argument, BadParameter, Option

from acumark.errors import Refusal
from projects.actions import accounts
from projects.management.base import AcumarkCommand, AsJson
from projects.serving.addresses import link


class Command(AcumarkCommand):
    help = "List the accounts, or change one."

    def handle(
        self,
        name: Annotated[
            str, Argument(help="The user's name. Default: list them all.", show_default=False)
        ] = "",
        reset: Annotated[bool, Option("--reset", help="Make a link that sets a new password.")] = False,
        active: Annotated[
            bool | None, Option("--on/--off", help="Off ends their sessions, tokens and links.")
        ] = None,
        remove_second_factor: Annotated[
            bool, Option("--remove-second-factor", help="For a lost phone.")
        ] = False,
        unlink: Annotated[bool, Option("--unlink", help="Remove their single sign-on.")] = False,
        as_json: AsJson = False,
    ) -> None:
        people, made = accounts.people(), {}
        if name:
            people = people.filter(username=name)
            if (user := people.first()) is None:
                raise Refusal(
                    _("There is no account “{name}”. `acumark account` lists them.").format(name=name)
                )
            if active is not None:
                (accounts.switch_on if active else accounts.switch_off)(user)
            if remove_second_factor:
                accounts.remove_second_factor(user)
            if unlink:
                accounts.unlink_single_sign_on(user)
            if reset:
                made["url"] = link(accounts.start_reset(user))
        elif reset or remove_second_factor or unlink or active is not None:
            raise BadParameter("name the account to change")
        rows = [_described(user) for user in people]
        self.finish({"accounts": rows} | made, *(made.values() or map(_line, rows)))


def _described(user: Any) -> dict[str, Any]:
    return {
        "name": user.username,
        "active": user.is_active,
        "administrator": user.is_superuser,
        "second_factor": user.has_second_factor,
        "single_sign_on": user.has_single_sign_on,
        "last_login": user.last_login and user.last_login.isoformat(timespec="seconds"),
    }


def _line(row: dict[str, Any]) -> str:
    marks = {
        _("Administrator"): row["administrator"],
        _("Switched off"): not row["active"],
        _("Two-step log-in"): row["second_factor"],
        _("Single sign-on"): row["single_sign_on"],
    }
    return "  ".join([row["name"], *(f"[{mark}]" for mark, holds in marks.items() if holds)])
