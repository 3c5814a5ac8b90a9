import math

from bot.core.marker import is_untouched, sign
from bot.github.models import Comment, Issue
from bot.issues.answer import Change
from bot.issues.decision import Snapshot, decide
from bot.settings.repository import LabelSettings, RepositorySettings
from classifier.analysis import MAX_REPORT_BYTES


def issue(body):
    return Issue(1, "It crashes", body, "reporter", 0.0)


def test_below_the_needed_confidence_the_family_is_not_named(crashes):
    snapshot = Snapshot(issue(crashes.segfault))
    sure = decide(snapshot, RepositorySettings())
    just_above = math.nextafter(sure.diagnosis.confidence, 2)
    unsure = decide(snapshot, RepositorySettings().model_copy(update={"min_confidence": just_above}))
    assert (sure.labels, unsure.labels) == (["crash", "crash: device-buffer-lifetime"], ["crash"])
    assert "device buffer" in sure.comment and "device buffer" not in unsure.comment


def test_a_thread_too_large_to_read_loses_its_attachments_first(crashes):
    attachments = {"link": "x" * (MAX_REPORT_BYTES + 1)}
    snapshot = Snapshot(issue("See below."), [Comment(1, crashes.recursion)], attachments)
    assert decide(snapshot, RepositorySettings()).diagnosis.crashes[0].type == "RecursionError"


def test_a_body_too_large_to_read_gets_nothing():
    wanted = decide(Snapshot(issue("x" * (MAX_REPORT_BYTES + 1))), RepositorySettings())
    assert (wanted.comment, wanted.labels) == (None, [])


def test_label_names_fit_githubs_limit():
    assert LabelSettings(family_prefix="p" * 30).family_label("f" * 30) == "p" * 30 + "f" * 20


def test_the_marker_tells_an_edit_from_tidying():
    body = sign("One\ntwo " + "x" * 70_000)
    assert len(body) <= 65_536
    assert is_untouched(body.replace("\n", "\r\n") + "\n")
    assert not is_untouched(body.replace("two", "three"))
    assert not is_untouched(body + "\nA note.")


def test_only_the_reporter_moves_an_issue_on_to_a_new_error(crashes):
    def main_crash(author):
        comment = Comment(1, "Now I get another error: [log](link)", author=author)
        pasted = Comment(2, f"Now I get:\n```\n{crashes.recursion}\n```", author=author)
        snapshot = Snapshot(issue(crashes.missing_module), [comment, pasted], {"link": crashes.recursion})
        return decide(snapshot, RepositorySettings()).diagnosis.crashes[0].type

    assert (main_crash("reporter"), main_crash("someone")) == ("RecursionError", "ModuleNotFoundError")


def test_a_request_for_a_backtrace_gives_way_to_what_the_backtrace_shows():
    bare = issue("```\n$ ./solver big.mesh\nSegmentation fault (core dumped)\n```")
    backtrace = """```
Program received signal SIGSEGV, Segmentation fault.
#0  0x0000555555555149 in read_cells (n=9) at mesh.c:12
#1  0x0000555555555171 in load_mesh () at mesh.c:40
```"""
    assert "gdb -batch" in decide(Snapshot(bare), RepositorySettings()).comment
    answered = decide(Snapshot(bare, [Comment(1, backtrace, author="reporter")]), RepositorySettings())
    assert answered.comment is None
    assert "in `read_cells (mesh.c:12)`, called from `load_mesh (mesh.c:40)`" in answered.replacement
    assert decide(Snapshot(issue("Never mind.")), RepositorySettings()).replacement is None


def test_a_comment_brings_its_crash_though_the_body_was_edited_too(crashes):
    snapshot = Snapshot(issue("How do I start it?"), [Comment(7, crashes.recursion)])
    assert Change(new_body=True, new_comment=7).brings_crash(snapshot)
    assert not Change(new_body=True).brings_crash(snapshot)
