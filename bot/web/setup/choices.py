"""What the operator answers on the set-up page."""

import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass

from bot.settings.addresses import api_url_of, secure_origin, web_url_of
from bot.settings.operator import ServerSettings

_LOGIN = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,38}")
# GitHub's limit.
_LONGEST_NAME = 34


class BadChoices(Exception):
    def __init__(self, problems: dict[str, str]) -> None:
        super().__init__(problems)
        # By the name of the form's field.
        self.problems = problems


@dataclass(frozen=True)
class Choices:
    public_url: str
    github_api_url: str
    # Empty for a personal account.
    organization: str
    actions: bool

    @property
    def github_url(self) -> str:
        return web_url_of(self.github_api_url)

    @property
    def creation_url(self) -> str:
        owner = f"/organizations/{self.organization}" if self.organization else ""
        return f"{self.github_url}{owner}/settings/apps/new"

    def suggest_name(self) -> str:
        """No two Apps on GitHub share a name. The operator can change it there."""
        return f"crashbot-{self.organization or secrets.token_hex(3)}"[:_LONGEST_NAME].rstrip("-_")


def fixed_fields(settings: ServerSettings) -> dict[str, str]:
    """The answers that the environment gives, and that would overrule the form's."""
    fixed = {"public_url": settings.public_url} if settings.public_url else {}
    if "github_api_url" in settings.model_fields_set:
        fixed["github_url"] = settings.github_web_url
    return fixed


def read_choices(form: Mapping[str, str], settings: ServerSettings) -> Choices:
    fixed, problems = fixed_fields(settings), {}

    def address(name: str) -> str:
        typed = form.get(name, "").strip().rstrip("/").removesuffix("/api/v3").removesuffix("/webhook")
        try:
            return fixed.get(name) or secure_origin(typed if "://" in typed else f"https://{typed}")
        except ValueError as error:
            problems[name] = f"This {error}."
            return ""

    public_url, github_url = address("public_url"), address("github_url")
    organization = form.get("organization", "").strip().removeprefix("@")
    if organization and not _LOGIN.fullmatch(organization):
        problems["organization"] = "This must be the name in the organisation's address, such as my-org."
    if problems:
        raise BadChoices(problems)
    api_url = settings.github_api_url if "github_url" in fixed else api_url_of(github_url)
    return Choices(public_url, api_url, organization, "actions" in form)
