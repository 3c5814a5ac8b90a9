"""The worker process: moves deliveries from the inbox to the queue, and runs the jobs."""

import gc
import logging
import os
import random
import signal
import socket
import threading
import time
from dataclasses import replace
from typing import NoReturn

from bot.backends.local import LocalBackend
from bot.core.errors import SetupError
from bot.core.logs import REPEAT_SECONDS, configure_logging, keep_secret
from bot.core.processes import REFUSED, on_supervisor_exit, stop_event
from bot.settings.operator import (
    OperatorSettings,
    load_operator_settings,
)
from bot.store import leases
from bot.store.clock import follow_clock
from bot.store.database import Database, DatabaseError, reason_of
from bot.store.pacing import forget_old_writes
from bot.worker.engine import Engine
from bot.worker.executor import Executor
from bot.worker.lease import Lease, new_identity
from bot.worker.schedule import keep_up, watch_access
from classifier import analyze

log = logging.getLogger("bot.worker")

POLL_SECONDS = 0.03
LOOK_SECONDS = 1
TIDY_SECONDS = 5


def join(
    executor: Executor, settings: OperatorSettings, seconds: float, stop: threading.Event
) -> Lease | None:
    """Take a lease under a new id, waiting for the database if need be. None if told to stop first."""
    database, place = executor.database, f"{socket.gethostname()}:{settings.data_dir.resolve()}"
    local = any(isinstance(each.backend, LocalBackend) for each in executor.runners)
    worker_id, predecessor = new_identity(settings.data_dir)
    # A worker that has just died elsewhere looks alive for this long.
    patience = time.monotonic() + seconds + 1
    while not stop.is_set():
        try:
            leases.release(database, predecessor)
            # Registered first, so that of two that start together at least one sees the other.
            leases.register(database, worker_id, seconds, place, runs_locally=local)
            if not (others := leases.places_apart(database, place, runs_locally=local)):
                return Lease(database, worker_id, seconds)
            leases.release(database, worker_id)
            if time.monotonic() > patience:
                raise SetupError(
                    "A `local` runner needs every worker on one machine with one CRASHBOT_DATA_DIR, "
                    f"but this one is at {place} and another at {min(others)}. "
                    "Stop one, or use a Slurm or GitHub Actions runner."
                )
        except DatabaseError as error:
            log.warning("Waiting for the database: %s", reason_of(error))
        time.sleep(random.uniform(0.5, 1))
    return None


def work(database: Database, engine: Engine, lease: Lease, stop: threading.Event) -> None:
    next_look = next_tidying = next_complaint = 0.0
    workers: set[str] = set()
    while not stop.is_set():
        try:
            if not workers:
                engine.carry_over()
            if time.monotonic() >= next_look:
                for worker_id in leases.revoke_expired(database) if lease.may_judge_others else ():
                    log.warning("The lease of worker %s has run out", worker_id)
                if (present := leases.holders(database)) != workers:
                    workers, next_tidying = present, 0
                next_look = time.monotonic() + LOOK_SECONDS
            if time.monotonic() >= next_tidying:
                engine.recover(lambda: leases.holders(database))
                follow_clock(database)
                forget_old_writes(database)
                next_tidying = time.monotonic() + TIDY_SECONDS
            if not engine.dispatch():
                time.sleep(POLL_SECONDS)
        except DatabaseError as error:
            if time.monotonic() >= next_complaint:
                log.error("The database is unavailable: %s", reason_of(error))
                next_complaint = time.monotonic() + REPEAT_SECONDS
            time.sleep(1)


def run(stop: threading.Event) -> int:
    settings = load_operator_settings()
    keep_secret(settings.webhook_secret.get_secret_value())
    executor = Executor.from_settings(settings)
    # Loads the model now, so that the first issue does not wait for it.
    analyze('Traceback (most recent call last):\n  File "a.py", line 1, in f\nRuntimeError: warm-up')
    # A full collection would hold the interpreter while it walks all that was loaded.
    gc.freeze()
    # A job makes thousands of objects, and nearly all go without the collector's help.
    gc.set_threshold(20_000)
    if (lease := join(executor, settings, settings.lease_seconds, stop)) is None:
        return 0
    try:
        # On a small machine, acknowledgements come before jobs. The lease's thread keeps its priority.
        os.nice(5)
        executor = replace(executor, confirm_lease=lease.confirm)
        engine = Engine(executor, lease)
        threading.Thread(target=keep_up, args=(executor, settings, stop), name="upkeep", daemon=True).start()
        threading.Thread(target=watch_access, args=(executor, stop), name="access", daemon=True).start()
        log.info("The worker is ready")
        # In a thread, since DBOS waits for a database that is down for as long as it takes.
        dispatching = threading.Thread(
            target=work, args=(executor.database, engine, lease, stop), daemon=True
        )
        dispatching.start()
        while dispatching.is_alive() and not stop.is_set():
            time.sleep(0.1)
        dispatching.join(0.5)
        log.info("The worker has stopped, handing over %d running jobs", engine.drain(settings.drain_seconds))
    finally:
        lease.release()
    return 0 if stop.is_set() else 1


def main() -> NoReturn:
    configure_logging()
    stop = stop_event()
    on_supervisor_exit(lambda: os.kill(os.getpid(), signal.SIGTERM))
    try:
        status = run(stop)
    except SetupError as error:
        log.error("%s", error)
        status = REFUSED
    except DatabaseError as error:
        log.error("The database is unavailable: %s", reason_of(error))
        status = 1
    except Exception:
        log.exception("The worker failed")
        status = 1
    # A job that is still waiting for GitHub would keep the interpreter alive. Another worker repeats it.
    os._exit(status)


if __name__ == "__main__":
    main()
