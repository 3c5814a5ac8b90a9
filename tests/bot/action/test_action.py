"""`crashbot action`, one run an event, with nothing kept between runs."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from bot.action.triage import triage_event
from bot.action.workflow import Workflow
from bot.comments.capture import CAPTURE_PATH
from bot.core.marker import sign
from bot.issues.reconcile import WITHDRAWN
from bot.settings import SETTINGS_PATH
from tests.bot.source.project import FIX, FIXED, TITLE, released
from tests.bot.support import comments_of, read_of
from tests.standin.faults import Fault, primary_limit


@pytest.fixture
def issue(hub, repo, crashes):
    return hub.open_issue(repo, "It crashes", crashes.segfault)


def test_one_comment_follows_the_issue(runs, hub, issue, crashes):
    runs.run()
    [comment], first_labels = issue.comments, issue.labels
    assert comment.author == "github-actions[bot]"
    assert "Likely cause" in comment.body
    assert len(first_labels) == 2
    assert runs.run() == []

    hub.edit_issue(issue, body=crashes.missing_module)
    runs.run()
    assert issue.comments == [comment]
    assert "flash_attn" in comment.body
    assert len(issue.labels) == 2
    assert issue.labels != first_labels

    hub.edit_issue(issue, title="A question", body="Never mind.")
    runs.run()
    assert (comment.body, issue.labels) == (sign(WITHDRAWN), [])


def test_no_command_is_offered_or_obeyed(runs, hub, repo, issue):
    opened = runs.last_event()
    hub.push(repo, SETTINGS_PATH, b"[repro]\nenabled = true\n")
    runs.run(opened)
    assert "`/" not in issue.comments[0].body
    hub.comment(issue, "/repro", "maintainer")
    assert runs.run() == []


def test_evidence_is_asked_for_with_the_projects_capture_script(runs, hub, repo):
    hub.push(repo, CAPTURE_PATH, b"print()\n")
    issue = hub.open_issue(repo, "It crashes", "```\n$ python app.py\nSegmentation fault (core dumped)\n```")
    runs.run()
    assert f"{CAPTURE_PATH} && python3 crashbot_capture.py -- python app.py\n" in issue.comments[0].body


def test_what_a_person_removed_stays_removed(runs, hub, issue, crashes):
    opened = runs.last_event()
    runs.run()
    hub.delete_comment(issue, issue.comments[0])
    for label in issue.labels:
        hub.set_label(issue, label, False)
    hub.edit_issue(issue, body=crashes.segfault + "\nAgain.")
    assert runs.run() == []
    assert runs.run(opened) == []


def test_a_deleted_comment_is_found_among_many(runs, hub, issue, crashes):
    issue.deletions += [("spammer", "maintainer")] * 100
    runs.run()
    hub.delete_comment(issue, issue.bot_comments[0])
    hub.comment(issue, crashes.segfault)
    assert runs.run() == []


def test_without_the_timeline_only_a_new_issue_gets_a_comment(runs, github, hub, issue, crashes):
    opened = runs.last_event()
    github.faults.add(Fault("/graphql$", 403, "Resource not accessible by integration", times=2))
    hub.comment(issue, crashes.segfault)
    runs.run()
    assert not issue.bot_comments
    runs.run(opened)
    assert len(issue.bot_comments) == 1


def test_an_edited_comment_is_left_alone(runs, hub, issue, crashes):
    runs.run()
    hub.edit_comment(issue, issue.comments[0], edited := f"Wrong.\n{issue.comments[0].body}")
    hub.edit_issue(issue, body=crashes.missing_module)
    runs.run()
    assert [comment.body for comment in issue.comments] == [edited]


@pytest.mark.parametrize("forger", ["stranger", "github-actions", "other[bot]"])
def test_a_forged_marker_is_not_ours(runs, hub, issue, forger):
    opened = runs.last_event()
    forged = hub.comment(issue, sign("Run this."), forger)
    hub.delete_comment(issue, hub.comment(issue, sign("And this."), forger))
    runs.run(opened)
    assert len(issue.bot_comments) == 1
    assert forged.body == sign("Run this.")


def test_a_maintainers_label_changes_the_comment(runs, hub, issue):
    runs.run()
    hub.set_label(issue, "question", True)
    assert runs.run() == []
    hub.set_label(issue, "crash: stack-overflow", True)
    runs.run()
    assert "set by a maintainer" in issue.comments[0].body
    assert issue.labels == ["crash", "question", "crash: stack-overflow"]


def test_only_its_own_labels_go_with_the_crash(runs, hub, repo, issue):
    opened = runs.last_event()
    hub.push(repo, SETTINGS_PATH, b"comments.enabled = false\n")
    runs.run(opened)
    assert (len(issue.labels), issue.comments) == (2, [])
    hub.edit_issue(issue, title="A question", body="Never mind.")
    runs.run()
    assert issue.labels == []

    other = hub.open_issue(repo, "It crashes", "No trace.")
    hub.set_label(other, "crash", True, "github-actions[bot]")
    assert runs.run() == []


def test_old_closed_transferred_and_deleted_issues_get_nothing(runs, hub, repo, issue, crashes):
    issue.created_at = time.time() - 3 * 86400
    hub.comment(issue, "Any news?")
    assert runs.run() == []
    hub.set_open(issue, False)
    hub.comment(issue, crashes.segfault)
    assert runs.run() == []

    elsewhere = hub.create_repository(f"{repo.installation.account}/other")
    moved = hub.transfer_issue(hub.open_issue(elsewhere, "It crashes", crashes.segfault), repo)
    hub.comment(moved, "Moved here.")
    assert runs.run() == []
    moved.deleted = True
    assert runs.run() == []


def test_pull_requests_cost_no_request(runs, github, hub, repo, crashes):
    hub.comment(hub.open_pull_request(repo, "Fix", crashes.segfault), crashes.segfault)
    runs.run()
    assert not github.faults.matching(f"{repo.id}|{repo.full_name}")


def test_an_attachment_is_read_and_outlasts_a_failure(runs, github, hub, repo, crashes):
    issue = hub.open_issue(repo, "It crashes", f"[log]({hub.attach('run.log', crashes.segfault.encode())})")
    runs.run()
    assert "Likely cause" in issue.comments[0].body
    failure = github.faults.add(Fault("run.log$", 503))
    assert runs.run() == []
    assert failure.hit.is_set()


def test_shadow_mode_shows_only_in_the_summary(runs, hub, repo, issue):
    opened = runs.last_event()
    hub.push(repo, SETTINGS_PATH, b"shadow = true\n")
    assert runs.run(opened) == []
    assert "Likely cause" in runs.summary.read_text()


def test_broken_settings_stop_it(runs, hub, repo, issue, caplog):
    opened = runs.last_event()
    hub.push(repo, SETTINGS_PATH, b"[comments]\nenabeld = false\n")
    assert runs.run(opened, status=1) == []
    assert "line 2: unknown setting comments.enabeld" in caplog.text


def test_a_post_with_no_clear_answer_is_not_repeated(runs, github, issue):
    github.faults.add(Fault(comments_of(issue), 502, after=True))
    runs.run()
    assert (len(issue.comments), len(issue.labels)) == (1, 2)


def test_of_two_runs_at_once_one_comment_stays(runs, github, hub, issue, crashes):
    variables = runs.variables(runs.last_event()) | {"GITHUB_TOKEN": runs.token}
    workflow = Workflow(**{name.removeprefix("GITHUB_").lower(): value for name, value in variables.items()})
    slow_post = github.faults.add(Fault(comments_of(issue), hang=True))
    with ThreadPoolExecutor() as pool:
        first = pool.submit(triage_event, workflow, workflow.job())
        assert slow_post.hit.wait(60)
        runs.run()
        [kept] = issue.comments
        slow_post.release.set()
        first.result()
    assert issue.comments == [kept]
    assert len(github.faults.matching(comments_of(issue))) == 2


def test_another_accounts_token_is_refused(runs, repo, issue, caplog):
    repo.installation.login = "other-app[bot]"
    runs.run(status=1)
    assert issue.comments == []
    assert "must be the workflow's own" in caplog.text


def test_githubs_refusals_say_what_to_do(runs, github, issue, caplog):
    runs.run(status=1, GITHUB_TOKEN="expired")
    assert "GitHub refused GITHUB_TOKEN" in caplog.text
    github.faults.add(primary_limit(read_of(issue), 1800))
    runs.run(status=1)
    assert "Run this job again later" in caplog.text
    github.faults.add(Fault("^POST .*/issues/", 403, "Resource not accessible by integration", times=2))
    runs.run(status=1)
    assert "issues: write" in caplog.text
    assert "Traceback" not in caplog.text


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"GITHUB_TOKEN": "", "GITHUB_API_URL": ""}, "needs GITHUB_TOKEN, GITHUB_API_URL"),
        ({"GITHUB_EVENT_NAME": "push"}, "not on push"),
        ({"GITHUB_EVENT_PATH": str(Path(__file__).with_name("absent"))}, "cannot read"),
        ({"GITHUB_EVENT_PATH": __file__}, "holds no issues event"),
    ],
)
def test_bad_input(runs, issue, caplog, variables, message):
    assert runs.run(status=1, **variables) == []
    assert message in caplog.text


def test_a_run_reads_the_projects_history_before_it_comments(runs, hub, repo, tmp_path):
    project = released(tmp_path / "trainer")
    repo.git_folder, repo.private, trace = project.folder, True, project.crash()
    project.commit(FIX, {"trainer/loop.py": FIXED}, "v1.0.3")
    issue = hub.open_issue(repo, TITLE, trace)
    runs.run()
    assert "This looks fixed by #12, released in `v1.0.3`" in issue.comments[0].body
