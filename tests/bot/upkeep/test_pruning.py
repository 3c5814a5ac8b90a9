import fcntl
import os
import threading
import time
from types import SimpleNamespace

import pytest
import sqlalchemy as sa

from bot.core.errors import SetupError
from bot.settings.operator import ServerSettings, load_settings
from bot.store.backups.restore import check_backup, restore
from bot.store.prune_rows import PRUNED, prune_rows
from bot.store.runs import Runs
from bot.store.sessions import sessions
from bot.store.tables import deliveries, repositories, runs
from bot.upkeep.prune_files import prune_files
from bot.upkeep.turn import Turn
from tests.bot.memory.support import one_database
from tests.bot.store.stored import DUMPS
from tests.bot.upkeep.outages import DAY


@pytest.fixture
def store(database, tmp_path):
    """The runs of a filled database: one finished and one held."""
    restore(database, tmp_path, check_backup(DUMPS / "0003.jsonl"))
    return Runs(database, database.first(repositories.select()).id)


def prune(database):
    turn = Turn(database, "pruning", threading.Event())
    assert turn.take(early=True)
    prune_rows(database, ServerSettings(), turn.rest)
    turn.end(0)


def test_old_deliveries_go_unless_they_still_wait(database, monkeypatch):
    monkeypatch.setattr("bot.store.prune_rows.BATCH", 2)
    ages = {"waiting": 15, "recent": 13, **dict.fromkeys("abcde", 15)}
    for guid, days in ages.items():
        columns = {"event": "issues", "jobs": [], "dispatched": guid != "waiting"}
        database.insert_if_new(deliveries, guid=guid, received_at=time.time() - days * DAY, **columns)
    prune(database)
    assert {row.guid for row in database.run(sa.select(deliveries.c.guid))} == {"waiting", "recent"}


@one_database
def test_expired_sessions_go(database):
    for digest, left in (("expired", -1), ("live", DAY)):
        columns = {"sealed_token": "", "login": "maintainer", "grants": [], "checked_at": 0}
        database.insert_if_new(sessions, digest=digest, expires_at=time.time() + left, **columns)
    prune(database)
    assert [row.digest for row in database.run(sessions.select())] == ["live"]


@pytest.mark.parametrize(
    ("database", "days"), [("sqlite", 89), ("sqlite", 91), ("postgresql", 91)], indirect=["database"]
)
def test_an_old_run_loses_its_logs_and_nothing_else(database, store, days):
    database.run(runs.update().filter_by(status="finished").values(finished_at=time.time() - days * DAY))
    expected = store.of_issue(6)
    result = expected[0].result
    assert "flash_attn" in result.crashes[0].output
    for item in (*result.crashes, *result.evidence) if days > 90 else ():
        item.output = PRUNED
    prune(database)
    assert store.of_issue(6) == expected


def used(folder, lock, days):
    (folder / "inner").mkdir(parents=True)
    lock.touch()
    for path in (lock, folder):
        os.utime(path, (0, time.time() - days * DAY))
    return folder


def mirror(root, repository_id, days):
    return used(root / f"mirrors/{repository_id}.git", root / f"mirrors/{repository_id}.lock", days)


def cache(root, name, days):
    return used(root / "cache" / name, root / "cache" / name / "clone.lock", days)


def job(root, name, days):
    return used(root / "jobs" / name, root / "jobs" / name / "log", days)


@one_database
def test_files_that_no_run_has_used_for_long_go(database, store, tmp_path):
    root, shared, ours = tmp_path / "repro", tmp_path / "shared", store.of_issue(6)[0].repository_id
    old = [mirror(root, ours, 15), mirror(shared, ours, 15)]
    old += [cache(root, "a" * 32, 15), job(root, "a" * 32, 15), job(root / "slurm", "a" * 32, 15)]
    kept = [mirror(root / "slurm", ours, 13), cache(root, "b" * 32, 13), job(root, "b" * 32, 13)]
    kept += [job(shared, "not-ours", 15), mirror(shared, "not-ours", 15), mirror(shared, 1, 13)]
    (old[2] / "inner" / "link").symlink_to(kept[0])
    prune_files(database, tmp_path, [SimpleNamespace(settings=SimpleNamespace(work_dir=shared))], 14 * DAY)
    assert [path for path in old + kept if (path / "inner").exists()] == kept
    assert not list(tmp_path.rglob(".pruned*"))


@one_database
def test_files_in_use_stay_however_old(database, store, tmp_path):
    root, run = tmp_path / "repro", store.of_issue(6)[1]
    store.update(run, status="running")
    folders = [mirror(root, run.repository_id, 99), cache(root, "a" * 32, 99), job(root, run.id, 99)]
    folders.append(locked := job(root, "b" * 32, 99))
    with (locked / "log").open() as log:
        fcntl.flock(log, fcntl.LOCK_EX)
        prune_files(database, tmp_path, [], DAY)
    assert all(folder.exists() for folder in folders)
    store.update(run, status="finished")
    prune_files(database, tmp_path, [], DAY)
    assert not any(folder.exists() for folder in folders)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("KEEP_DELIVERIES_DAYS", "3"),
        ("KEEP_LOGS_DAYS", "soon"),
        ("CATCH_UP_SECONDS", "nan"),
        ("METRICS_TOKEN", " "),
    ],
)
def test_a_bad_setting_is_named(monkeypatch, name, value):
    monkeypatch.setenv(f"CRASHBOT_{name}", value)
    with pytest.raises(SetupError, match=f"^CRASHBOT_{name}: "):
        load_settings(ServerSettings)
