"""The App as it is registered and installed."""

from collections.abc import Iterator, Mapping
from typing import Any

import requests

from bot.core.words import counted
from bot.doctor.credentials import TIMEOUT
from bot.doctor.finding import Verdict, failure, ok, warning
from bot.doctor.subject import Subject
from bot.issues.accounts import is_invited
from bot.settings.operator import EVERY_ACCOUNT, PREFIX, OperatorSettings
from bot.store.repositories import has_repositories
from bot.web.setup.manifest import EVENTS, permissions

_LEVELS = {"read": 1, "write": 2, "admin": 3}
# Without these the bot sees no crash and no command. The others only keep it up to date.
_VITAL_EVENTS = {"issues", "issue_comment"}
_INSTALLATIONS_NAMED = 10


def check_permissions(subject: Subject) -> Iterator[Verdict]:
    granted, wanted = subject.registration["permissions"], _wanted(subject)
    page = subject.app_page("permissions")
    if lacking := _beyond(wanted, granted):
        yield failure(
            f"The App lacks {_listed(lacking)}.",
            f"Grant that at {page}, then accept it in each installation.",
        )
    # The set-up page offers to write Actions before any runner is set up.
    if spare := _beyond(granted, wanted | {"actions": "write"}):
        yield warning(f"The App has more than it needs: {_listed(spare)}.", f"Take that back at {page}.")
    if not lacking and not spare:
        unread = "" if "actions" in granted else ". With Actions (read), it would also read failed jobs' logs"
        yield ok(_listed(granted) + unread)


def check_events(subject: Subject) -> Iterator[Verdict]:
    if lacking := [event for event in EVENTS if event not in subject.registration["events"]]:
        yield (failure if _VITAL_EVENTS.intersection(lacking) else warning)(
            f"The App is not told of: {_words(', '.join(lacking))}.",
            f"Tick that under 'Subscribe to events' at {subject.app_page('permissions')}.",
        )
    else:
        yield ok(_words(", ".join(EVENTS)))


def check_installations(subject: Subject) -> Iterator[Verdict]:
    installations = subject.app.installations()
    if not installations:
        yield warning(
            "The App is installed nowhere.",
            f"Install it at {subject.registration['html_url']}/installations/new.",
        )
        return
    problems = [problem for each in installations if (problem := _problem_of(each, subject))]
    problems.sort(key=lambda problem: problem.status != "failure")
    yield from problems[:_INSTALLATIONS_NAMED]
    if rest := problems[_INSTALLATIONS_NAMED:]:
        yield warning(
            f"And {len(rest)} more like those.", "Mend those above, and run `crashbot doctor` again."
        )
    if not problems:
        yield ok(f"{counted(len(installations), 'account')}: {_some(list(map(_account, installations)))}")


def _problem_of(installation: dict[str, Any], subject: Subject) -> Verdict | None:
    account, page = _account(installation), installation["html_url"]
    if installation.get("suspended_at"):
        return warning(f"The installation on {account} is suspended.", f"Unsuspend it at {page}.")
    # What the App itself lacks is another check's to report.
    wanted, asked = _wanted(subject), subject.registration["permissions"]
    unasked = _beyond(wanted, asked)
    lacking = {n: a for n, a in _beyond(wanted, installation["permissions"]).items() if n not in unasked}
    events = [e for e in EVENTS if e in subject.registration["events"] and e not in installation["events"]]
    mend = f"An owner of {account} reviews the request at {page}."
    if lacking:
        return failure(f"{account} has not accepted {_listed(lacking)}.", mend)
    if events:
        verdict = failure if _VITAL_EVENTS.intersection(events) else warning
        return verdict(f"{account} has not accepted these events: {_words(', '.join(events))}.", mend)
    return None


def check_accounts(subject: Subject) -> Iterator[Verdict]:
    listed, database = subject.settings.accounts, subject.open_database
    if EVERY_ACCOUNT in listed:
        yield ok(f"whoever installs the App, as {PREFIX}ACCOUNTS says")
        return
    stored, strangers = list[str](), list[str]()
    for each in subject.app.installations():
        if not is_invited(_account(each), listed, subject.registration):
            (stored if database and has_repositories(database, each["id"]) else strangers).append(
                _account(each)
            )
    if strangers:
        yield warning(
            f"The App is installed by accounts that it does not serve: {_some(strangers)}.",
            f"To serve one, add it to {PREFIX}ACCOUNTS, restart, and run `crashbot backfill`.",
        )
    served = ", ".join(["the App's owner", *sorted(listed)])
    yield ok(f"{served}; also {_some(stored)}, already stored" if stored else served)


def _some(accounts: list[str]) -> str:
    more = ", ..." if len(accounts) > _INSTALLATIONS_NAMED else ""
    return ", ".join(accounts[:_INSTALLATIONS_NAMED]) + more


def check_sign_in(subject: Subject) -> Iterator[Verdict]:
    settings = subject.settings
    names = ("client_id", "client_secret", "public_url")
    if unset := [PREFIX + name.upper() for name in names if not getattr(settings, name)]:
        yield warning(
            f"Maintainers cannot sign in to the queue without {', '.join(unset)}.",
            "Set that. The client id and secret are on the App's page on GitHub, "
            f"where the callback URL must be {settings.public_url or 'the public URL'}/login/callback.",
        )
    elif subject.registration.get("client_id", settings.client_id) != settings.client_id:
        yield failure(
            "CRASHBOT_CLIENT_ID is not this App's.", f"Set it to {subject.registration['client_id']}."
        )
    elif (answer := _trade_no_code(settings)) == "incorrect_client_credentials":
        yield failure(
            "GitHub refuses the client id and secret.",
            f"Generate a client secret at {subject.app_page()}, and {subject.how_to_set('client_secret')}.",
        )
    elif answer == "bad_verification_code":
        yield ok(
            f"GitHub accepts the client secret; the callback URL must be {settings.public_url}/login/callback"
        )
    else:
        yield warning(
            f"GitHub did not say whether it accepts the client secret ({answer}).",
            f"Try signing in at {settings.public_url}.",
        )


def _trade_no_code(settings: OperatorSettings) -> str:
    """The error for a code that cannot be right. GitHub looks at the client first."""
    secret = settings.client_secret and settings.client_secret.get_secret_value()
    try:
        reply = requests.post(
            f"{settings.github_web_url}/login/oauth/access_token",
            {"client_id": settings.client_id, "client_secret": secret, "code": "none"},
            headers={"Accept": "application/json"},
            timeout=TIMEOUT,
            allow_redirects=False,
        )
        # An unknown client id gets a 404.
        return "incorrect_client_credentials" if reply.status_code == 404 else str(reply.json()["error"])
    except (requests.RequestException, LookupError, TypeError) as error:
        return type(error).__name__


def _wanted(subject: Subject) -> dict[str, str]:
    actions = any(runner.settings.backend == "github-actions" for runner in subject.runners)
    return {each.name: each.access for each in permissions(actions) if actions or each.name != "actions"}


def _beyond(these: Mapping[str, str], those: Mapping[str, str]) -> dict[str, str]:
    return {
        name: access
        for name, access in these.items()
        if _LEVELS.get(access, 0) > _LEVELS.get(those.get(name, ""), 0)
    }


def _listed(granted: Mapping[str, str]) -> str:
    return ", ".join(f"{_words(name).capitalize()} ({access})" for name, access in granted.items())


def _words(name: str) -> str:
    return name.replace("_", " ")


def _account(installation: dict[str, Any]) -> str:
    account = installation.get("account") or {}
    return str(account.get("login") or account.get("slug") or installation["id"])
