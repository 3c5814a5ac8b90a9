"""Where GitHub sends its webhooks, and what became of the latest."""

from collections.abc import Iterator
from urllib.parse import urlsplit

from bot.core.words import counted
from bot.doctor.finding import Verdict, failure, ok, warning
from bot.doctor.subject import Subject
from bot.github.deliveries import Delivery
from bot.github.errors import NotFound
from bot.settings.addresses import is_loopback, out_of_reach
from bot.store.upkeep import CAUGHT_UP, Mark


def check_address(subject: Subject) -> Iterator[Verdict]:
    try:
        config = subject.app.hook_config()
    except NotFound:
        config = {}
    settings, page, url = subject.settings, subject.app_page(), config.get("url")
    expected = f"{settings.public_url or 'https://YOUR-HOST'}/webhook"
    mend = f"Set the webhook URL to {expected} at {page}."
    if not url:
        yield failure("The App has no active webhook.", f"Tick 'Active'. {mend}")
        return
    problems = []
    if not config.get("secret"):
        problems.append(
            failure("The webhook has no secret, so every delivery is refused.", _same_secret(subject))
        )
    if reason := out_of_reach(url, settings.github_api_url):
        problems.append(
            failure(
                f"GitHub cannot reach {url}: {reason}.",
                f"Put a reverse proxy or a tunnel in front of the server, and give its address at {page}.",
            )
        )
    # A relay or a proxy may lie between, so these are not certain to be wrong. The deliveries tell.
    elif settings.public_url and url != expected:
        problems.append(warning(f"GitHub sends to {url}, not to the public URL.", mend))
    elif not urlsplit(url).path.endswith("/webhook"):
        problems.append(warning(f"GitHub sends to {url}, which does not end in /webhook.", mend))
    if str(config.get("insecure_ssl")) == "1" or (url.startswith("http:") and not is_loopback(url)):
        problems.append(
            warning(
                "Deliveries can be read on their way.", f"Use https, with SSL verification on, at {page}."
            )
        )
    yield from problems or [ok(url)]


def check_deliveries(subject: Subject) -> Iterator[Verdict]:
    try:
        attempts = subject.app.deliveries().deliveries
    except NotFound:
        attempts = []
    # The first ping comes while the set-up page still waits for the keys.
    attempts = [each for each in attempts if each.succeeded or each.event != "ping"]
    arrived = {each.guid for each in attempts if each.succeeded}
    failed = [each for each in attempts if each.guid not in arrived]
    total = counted(len({each.guid for each in attempts}), "delivery", "deliveries")
    if not attempts:
        yield ok("None lately. Opening an issue sends one")
    elif not failed:
        yield ok(f"The last {total} arrived")
    else:
        latest = failed[0]
        why = f"{latest.status}, {latest.status_code}" if latest.status_code else latest.status
        summary = f"{len({each.guid for each in failed})} of the last {total} failed ({why})"
        database = subject.open_database
        caught_up = database and latest.delivered_at < (Mark(database, CAUGHT_UP).read() or 0)
        if latest is attempts[0] and caught_up:
            yield warning(
                f"{summary}, the latest among them. A worker has caught up.", _mend(latest, subject)
            )
        elif latest is attempts[0]:
            yield failure(f"{summary}, the latest among them.", _mend(latest, subject))
        elif caught_up:
            yield ok(f"{summary}, and a worker has caught up. The latest arrived")
        else:
            yield warning(
                f"{summary}. The latest arrived.",
                f"A running worker catches up by itself. See {subject.app_page('advanced')}.",
            )


def _mend(delivery: Delivery, subject: Subject) -> str:
    code = delivery.status_code
    if code == 401:
        mend = f"The webhook secrets differ. {_same_secret(subject)}"
    elif code == 503:
        mend = "The server could store nothing, or was down: see its log, and the database and disk checks."
    elif 300 <= code < 400 or code in (404, 405):
        mend = f"The webhook URL at {subject.app_page()} must lead to /webhook itself, with no redirect."
    elif code == 413:
        mend = "Let the reverse proxy pass bodies of up to 25 MB."
    elif 400 <= code < 500:
        mend = (
            "Let the reverse proxy pass GitHub's requests to /webhook unchanged, with no sign-in of its own."
        )
    else:
        mend = (
            "Start `crashbot serve`, and check the DNS name, certificate, firewall and proxy in front of it."
        )
    return f"{mend} Then redeliver the latest at {subject.app_page('advanced')}."


def _same_secret(subject: Subject) -> str:
    return f"Enter a new webhook secret at {subject.app_page()}, and {subject.how_to_set('webhook_secret')}."
