"""The server reads the project's own code, from a mirror that it fetches in the background."""

import pytest

from bot.store.briefs import Briefs
from tests.bot.source.project import FIX, FIXED, LOADER, TITLE, Project, released
from tests.bot.support import eventually


@pytest.fixture
def project(repo, tmp_path):
    project = released(tmp_path / "trainer")
    repo.git_folder = project.folder
    return project


def copies(bot, repo):
    return list(bot.server.data_dir.glob(f"repro/mirrors/{repo.id}.*"))


def test_a_stale_install_is_told_from_the_stated_version(bot, repo, project):
    trace = project.crash()
    project.commit("Add a licence", {"trainer/loop.py": f"# MIT\n\n\n{LOADER}"}, "v1.0.2")
    issue = bot.file(repo, f"trainer version: 1.0.2\n\n{trace}", TITLE)
    (comment,) = issue.bot_comments
    assert "The trace is from `v0.9.0`, not `1.0.2`" in comment.body
    assert f"/blob/{project.git('rev-parse', 'v0.9.0^{}')}/trainer/loop.py#L4" in comment.body


def test_an_open_crash_hears_of_its_fix_and_then_of_the_release(bot, hub, repo, project):
    issue = bot.file(repo, project.crash(), TITLE)
    assert bot.server.brief_of(issue).releases == ["v0.9.0"]
    assert not issue.bot_comments
    project.commit(FIX, {"trainer/loop.py": FIXED})
    hub.push(repo, "trainer/loop.py", FIXED.encode())
    bot.settle()
    assert "This looks fixed by #12, which no release has yet" in issue.bot_comments[0].body
    project.git("tag", "v1.0.3")
    hub.release(repo, "v1.0.3")
    bot.settle()
    (comment,) = issue.bot_comments
    assert "This looks fixed by #12, released in `v1.0.3`" in comment.body


def test_a_duplicate_is_judged_by_its_traces_version(bot, hub, repo, project):
    trace = project.crash()
    hub.release(repo, "v0.9.0", hub.push(repo, "trainer/loop.py", LOADER.encode())).created_at -= 100
    hub.merge_fix(bot.file(repo, trace, TITLE))
    project.commit("Add a licence", {"trainer/loop.py": f"# MIT\n\n\n{LOADER}"}, "v1.0.0")
    hub.release(repo, "v1.0.0")
    bot.settle()
    for said in ("", "trainer version: 1.0.0\n\n"):
        issue = bot.file(repo, said + trace, TITLE)
        assert "`v0.9.0` (inferred from the trace) does not have that fix" in issue.bot_comments[0].body
        assert bot.stored(issue).regression_of is None


def test_a_backfilled_crash_is_read_as_of_its_day(bot, hub, repo, project):
    hub.push(repo, "trainer/loop.py", LOADER.encode())
    repo.installation.suspended_at = 1  # so that no event tells of the issue
    issue = hub.open_issue(repo, TITLE, project.crash())
    issue.created_at, repo.installation.suspended_at = project.time, None
    project.commit("Add docs", {"README": "hello"}, "v0.9.1")
    hub.install(repo)
    bot.settle()
    assert bot.server.brief_of(issue).releases == ["v0.9.0"]


def test_a_comment_goes_out_with_no_history_and_is_completed_later(bot, hub, repo, tmp_path):
    ready = released(tmp_path / "ready")
    trace = ready.crash()
    ready.commit(FIX, {"trainer/loop.py": FIXED}, "v1.0.3")
    repo.git_folder = Project(tmp_path / "empty").folder
    hub.push(repo, "trainer/loop.py", LOADER.encode())
    issue = bot.file(repo, trace, TITLE)
    assert "crash" in issue.labels
    assert bot.server.brief_of(issue) is None
    repo.git_folder = ready.folder
    hub.push(repo, "README.md", b"")
    bot.settle()
    assert "released in `v1.0.3`" in issue.bot_comments[0].body


def test_an_edit_that_removes_the_trace_removes_the_brief(bot, hub, repo, project):
    issue = bot.file(repo, project.crash(), TITLE)
    assert bot.server.brief_of(issue)
    hub.edit_issue(issue, body="Never mind.")
    bot.settle()
    assert Briefs(bot.database, repo.id).load(issue.number) is None


def test_a_private_repository_leaves_nothing_when_the_app_is_removed(bot, hub, repo, project):
    repo.private = True
    issue = bot.file(repo, project.crash(), TITLE)
    assert bot.server.brief_of(issue).frames[0].function == "mean_loss"
    (mirror,) = (path for path in copies(bot, repo) if path.is_dir())
    assert "x-access-token" not in (config := (mirror / "config").read_text())
    assert "Authorization" not in config
    hub.uninstall(repo.installation)
    bot.settle()
    assert bot.server.brief_of(issue) is None
    eventually(lambda: not copies(bot, repo))


def test_nothing_is_fetched_for_a_crash_elsewhere_or_when_switched_off(bot, hub, repo, project, crashes):
    bot.file(repo, crashes.no_family)
    hub.push(repo, ".github/crashbot.toml", b"read_source = false\n")
    bot.settle()
    issue = bot.file(repo, project.crash(), TITLE)
    assert "crash" in issue.labels
    assert not copies(bot, repo)
