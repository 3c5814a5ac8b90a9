"""Through `crashbot serve`, whose web threads are few."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.demo.standin.sign_in import CLIENT_ID, CLIENT_SECRET, sign_in
from bot.web.access import threads
from bot.web.access.callers import RECHECK_SECONDS
from tests.bot.support import eventually, running_bot
from tests.bot.web.access.served import Site, deliver
from tests.standin.faults import Fault

# Of each kind of request. Together they are more than the threads.
EACH = 6


@pytest.mark.thorough
def test_webhooks_are_acknowledged_while_every_thread_waits_for_github(github, hub, repo, tmp_path):
    with running_bot(github, tmp_path, client_id=CLIENT_ID, client_secret=CLIENT_SECRET) as bot:
        site = Site(github, bot.database, bot.server.url, None)
        site.serve(repo)
        visits = [(sign_in(site.url), f"{site.url}/") for _ in range(EACH)]
        for index in range(EACH):
            visits.append((site.script(f"ghp_{index:036}"), f"{site.url}/api/v1/repositories"))
            visits.append((browser := site.browser(), site.url + site.approved(browser, "maintainer")))
        site.let_pass(RECHECK_SECONDS)
        slow = github.faults.add(Fault("/user$|/access_token$", hang=True, times=len(visits)))
        places = threads.SIGNED_IN_THREADS + threads.SIGNING_IN_THREADS + threads.SCRIPT_THREADS
        with ThreadPoolExecutor(len(visits)) as pool:
            try:
                calls = [pool.submit(each.get, url, allow_redirects=False) for each, url in visits]
                eventually(lambda: sum(call.done() for call in calls) >= len(visits) - places)
                assert deliver(site, site.browser()).status_code == 202
            finally:
                slow.release.set()
        turned_away = [v for v, call in zip(visits, calls, strict=True) if "Too many" in call.result().text]
        assert len(turned_away) == len(visits) - places
        # They need only reload.
        for each, url in turned_away:
            assert each.get(url).status_code == (401 if "/api/" in url else 200)
        assert "Traceback" not in bot.server.log and "ghu_" not in bot.server.log
