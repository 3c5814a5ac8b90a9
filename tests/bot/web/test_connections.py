import socket
import subprocess
import sys
from contextlib import ExitStack

import psutil
import pytest

from tests.bot.support import PATIENCE, eventually

REQUEST = b"GET / HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: close\r\n\r\n"


@pytest.fixture
def serve():
    def serve(linger):
        options = ["--bind", f"fd://{listener.fileno()}", "--keep-alive", str(linger), "--no-control-socket"]
        options += ["--threads", "2", "--worker-connections", "4"]
        options += ["--worker-class", "bot.web.connections.Worker", "wsgiref.simple_server:demo_app"]
        started.append(
            subprocess.Popen([sys.executable, "-m", "gunicorn", *options], pass_fds=[listener.fileno()])
        )
        return listener.getsockname(), psutil.Process(started[-1].pid)

    started = []
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield serve
    for process in started:
        process.terminate()
        process.wait()


def answered(address):
    """A connection that has had its answer, and whose client has not closed it."""
    client = socket.create_connection(address, PATIENCE)
    client.sendall(REQUEST)
    with client.makefile("rb") as reply:
        assert reply.read().startswith(b"HTTP/1.1 200")
    return client


def clients_of(master):
    return {each.raddr for each in master.children()[0].net_connections() if each.raddr}


def test_a_client_that_is_slow_to_close_holds_up_no_other(serve):
    address, master = serve(linger=600)
    with answered(address) as slow, answered(address) as other:
        assert clients_of(master) == {slow.getsockname(), other.getsockname()}
    # More than it may have at once, so each must have been let go.
    for _ in range(10):
        answered(address).close()


def test_one_that_never_closes_is_let_go(serve):
    address, master = serve(linger=1)
    with ExitStack() as clients:
        for _ in range(6):
            clients.enter_context(answered(address))
        eventually(lambda: not clients_of(master))
