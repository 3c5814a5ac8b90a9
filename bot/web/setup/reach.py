"""Whether GitHub's webhooks would find this server at an address."""

import requests

from bot.settings.addresses import is_loopback, out_of_reach

# /healthz names the process in this header, so that another server's 200 is not taken for ours.
HEADER = "X-Crashbot-Instance"
TIMEOUT = 4


def reach_warning(public_url: str, github_api_url: str, instance: str) -> str | None:
    if reason := out_of_reach(public_url, github_api_url):
        return (
            f"GitHub cannot reach {public_url}: {reason}. It may refuse the App, and no issue would arrive. "
            "Put a reverse proxy or a tunnel in front of this server, and give its address."
        )
    if problem := _probe(public_url, instance):
        return (
            f"GitHub may not reach {public_url}: asked from this server, {problem}. "
            "No issue will arrive until that address leads here."
        )
    return None


def _probe(url: str, instance: str) -> str | None:
    with requests.Session() as session:
        session.trust_env = not is_loopback(url)
        try:
            reply = session.get(f"{url}/healthz", timeout=TIMEOUT, allow_redirects=False, stream=True)
        except requests.exceptions.SSLError:
            return "it has no TLS certificate that can be trusted"
        except (requests.RequestException, ValueError):
            return "it does not answer"
        with reply:
            ours = reply.headers.get(HEADER) == instance
            return None if ours else f"something else answers, with status {reply.status_code}"
