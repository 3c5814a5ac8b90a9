"""Tell servers from their clients, and join them on the loopback."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

from repro_runner.assets import matches
from repro_runner.job import Serving, Step
from repro_runner.plans.draft import CannotPlan, Draft
from repro_runner.plans.knowledge import arguments, known, last_part, value_of
from repro_runner.steps import changed

_ADDRESS = re.compile(
    r"^(https?://)?(localhost|\d{1,3}(?:\.\d{1,3}){3}|(?<=//)[^/:\s]+)(?::[^/\s]+|(?=/+v1\b))"
)
_LOCAL = re.compile(r"(?:localhost|127\.0\.0\.1|0\.0\.0\.0)[\"']?(?::|, ?)(\d{2,5})")
_CALLS_A_SERVER = re.compile(r""" --(?:api[-_]base|base[-_]url|url)[ =]["']?https?://""")
_LOOPBACK = ("localhost", "127.0.0.1", "0.0.0.0")
_FIRST_OPEN_PORT = 1024
_PORT_SHIFT = 8000
# Some servers send themselves a first request once they are up.
_WARM_UP_SECONDS = 20


def is_client(text: str) -> bool:
    """`text` is a command line or a script."""
    clients, words = known()["clients"], text.split()[:6]
    if "import " in text:
        if any(sign in text for sign in clients["starts_server"]):
            return False
        return any(sign in text for sign in clients["source"]) or (
            "connect" in text and bool(_LOCAL.search(text))
        )
    if _CALLS_A_SERVER.search(text):
        return True
    calls = re.search(r"localhost|[\w}]:[\d${]|/v1/", text)
    return bool(calls and any(last_part(word) in clients["programs"] for word in words[:2])) or any(
        matches(word, clients["words"]) for word in words
    )


def default_address(argv: Sequence[str], own: Mapping[str, str]) -> str | None:
    """Such as "8000/health", if the command is a server that we or the repository know."""
    names = [last_part(word) for word in argv[:8]]
    phrases = [*names, *map(" ".join, pairwise(names))]
    servers = {**own, **{name: address for name, address in known()["servers"].items() if name not in own}}
    return next(
        (address for name, address in servers.items() if any(matches(p, [name]) for p in phrases)), None
    )


def listening(server: Step, own: Mapping[str, str], clients: Sequence[str]) -> Serving | None:
    """Where it will listen: as its command says, by default, or else where its clients call."""
    default, slash, path = (default_address(server.argv, own) or "").partition("/")
    called = next((found[1] for text in clients if (found := _LOCAL.search(text))), None)
    port = value_of(server.argv, "--port") or default or called
    if not port or not (default or clients):
        return None
    if not port.isdecimal() or not 0 < int(port[:6]) < 2**16:
        raise CannotPlan("The server's port is not a port number.")
    return Serving(port=int(port), ready_path=f"/{path}" if slash else None)


def unprivileged(server: Step, serving: Serving, draft: Draft) -> tuple[Step, Serving]:
    """Runs are not root, and cannot open a low port."""
    if serving.port >= _FIRST_OPEN_PORT or not value_of(server.argv, "--port"):
        return server, serving
    port = serving.port + _PORT_SHIFT
    return as_client(server, port, draft), serving.model_copy(update={"port": port})


def with_clients(serving: Serving, clients: list[Step]) -> Serving:
    return serving.model_copy(
        update={"clients": clients} if clients else {"settle_seconds": _WARM_UP_SECONDS}
    )


def on_loopback(word: str, port: int) -> str:
    def ours(found: re.Match[str]) -> str:
        return f"{'http://' * bool(found[1])}{found[2] if found[2] in _LOOPBACK else '127.0.0.1'}:{port}"

    return _ADDRESS.sub(ours, word)


def as_client(step: Step, port: int, draft: Draft) -> Step:
    argv = list(step.argv)
    for place, flag, lead, value in arguments(step.argv):
        new = str(port) if flag == "--port" else on_loopback(value, port)
        argv[place] = lead + draft.replaced(value, new)
    return changed(step, argv)


def had_requests(report: str) -> bool:
    return any(sign in report for sign in known()["clients"]["requests"])
