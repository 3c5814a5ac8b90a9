"""The server's public address, and GitHub's two."""

import re
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

GITHUB_API_URL = "https://api.github.com"

_ORIGIN = re.compile(r"(https?)://([a-z0-9_-]+(?:\.[a-z0-9_-]+)*|\[[0-9a-f:]+\])(?::([0-9]{1,5}))?/*")
_DEFAULT_PORTS = {"http": 80, "https": 443}
_PRIVATE_SUFFIXES = (".local", ".internal", ".lan", ".home.arpa")


def origin(url: str) -> str:
    """`scheme://host[:port]` as a browser writes it. Raises ValueError if there is anything else."""
    found = _ORIGIN.fullmatch(url.strip().lower())
    if not found or not 0 < (port := int(found[3] or _DEFAULT_PORTS[found[1]])) < 2**16:
        raise ValueError("must be an address with no path, such as https://name.example.com")
    if found[2].startswith("["):
        IPv6Address(found[2][1:-1])
    return f"{found[1]}://{found[2]}" + ("" if port == _DEFAULT_PORTS[found[1]] else f":{port}")


def secure_origin(url: str) -> str:
    """An origin to which secrets may travel."""
    url = origin(url)
    if url.startswith("http:") and not is_loopback(url):
        raise ValueError("must begin with https:// (http:// is for localhost only)")
    return url


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    address = _ip(host)
    return address.is_loopback if address else f".{host}".endswith(".localhost")


def out_of_reach(url: str, github_api_url: str) -> str | None:
    """Why GitHub cannot send webhooks to this address, if its form alone shows that."""
    if is_loopback(url):
        return None if is_loopback(github_api_url) else "it names this machine only"
    # An Enterprise Server may be on the same private network.
    if urlsplit(github_api_url).path:
        return None
    host = urlsplit(url).hostname or ""
    address = _ip(host)
    private = not address.is_global if address else "." not in host or host.endswith(_PRIVATE_SUFFIXES)
    return "it is on a private network" if private else None


def web_url_of(api_url: str) -> str:
    parts = urlsplit(api_url)
    host = parts.netloc if parts.path else parts.netloc.removeprefix("api.")
    return f"{parts.scheme}://{host}"


def api_url_of(web_url: str) -> str:
    host = urlsplit(web_url).netloc.removeprefix("www.")
    if host == "github.com" or host.endswith(".ghe.com"):
        return f"https://api.{host}"
    return f"{web_url}/api/v3"


def _ip(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None
