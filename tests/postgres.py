"""A private PostgreSQL cluster, reached only through a Unix socket in a temporary folder."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
import uuid
from contextlib import closing, contextmanager
from pathlib import Path

import sqlalchemy as sa

from bot.store.database import Database
from bot.store.migrate import migrate


def programs():
    """The folder of the server's programs, which Debian keeps off the PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return Path(found).resolve().parent if found else None


class Cluster:
    def __init__(self, folder, options, durable):
        self._folder, self._options, self._durable = folder, options, durable

    def start(self):
        serve = [programs() / "postgres", "-D", "data", "-k", self._folder, "-h", ""]
        serve += ["-c", f"fsync={self._durable}"]
        self.server = subprocess.Popen(serve, stderr=subprocess.DEVNULL, **self._options)
        with closing(Database(self.url("template1"))) as template:
            deadline = time.monotonic() + 60
            while True:
                try:
                    migrate(template)
                    break
                except sa.exc.OperationalError:
                    if time.monotonic() > deadline:
                        raise
                    time.sleep(0.05)

    def stop(self):
        """At once and with no checkpoint, as in a crash, with clients connected or not."""
        self.server.send_signal(signal.SIGQUIT)
        self.server.wait()

    def url(self, name):
        return f"postgresql+psycopg://postgres@/{name}?host={self._folder}"

    def create_database(self, template="template1"):
        """The URL of a new database. It has the bot's tables, unless it comes from `template0`."""
        name = f"test_{uuid.uuid4().hex}"
        with closing(Database(self.url("postgres"))) as server:
            server.run(sa.text(f"CREATE DATABASE {name} TEMPLATE {template}"))
        return self.url(name)

    def drop_database(self, url):
        """Soon after its use this is quick, since its files have not reached the disk."""
        with closing(Database(self.url("postgres"))) as server:
            server.run(sa.text(f"DROP DATABASE {sa.make_url(url).database} WITH (FORCE)"))


@contextmanager
def running_cluster(durable=False):
    """Only a durable one waits for the disk."""
    # Not pytest's folder: a socket's path must be short, and the server refuses to run as root.
    with tempfile.TemporaryDirectory(prefix="pg") as folder:
        account = {"user": "nobody", "extra_groups": []} if os.geteuid() == 0 else {}
        if account:
            shutil.chown(folder, "nobody")
        options = {"cwd": folder, "stdout": subprocess.DEVNULL, **account}
        create = ["-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run([programs() / "initdb", *create], check=True, **options)
        cluster = Cluster(folder, options, durable)
        try:
            cluster.start()
            yield cluster
        finally:
            cluster.stop()
