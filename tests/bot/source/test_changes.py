"""What has changed since, and whether it is the fix."""

import re

import pytest
from markdown_it import MarkdownIt

from bot.source.changes import Change, Edit
from bot.source.checkout import Commit
from bot.source.fixes import likely_fix
from tests.bot.source.project import FIX, FIXED, LOADER


def test_a_fix_is_named_with_its_pull_request_and_release(project, ask):
    report = project.crash()
    project.git("remote", "add", "origin", "git@github.com:acme/trainer.git")
    crashed = project.git("rev-parse", "HEAD")
    fix = project.commit(FIX, {"trainer/loop.py": FIXED}, "v1.0.0rc1")
    project.commit("Release", {}, "v1.0.0")
    answer = ask(report)
    assert answer["source"]["likely_fix"] == fix
    assert "This looks fixed by #12, released in `v1.0.0`" in answer["comment"]
    assert "(inferred from the trace)" in answer["comment"]
    assert f"https://github.com/acme/trainer/blob/{crashed}/trainer/loop.py#L4" in answer["comment"]


def test_another_change_to_the_failing_line_is_only_a_lead(project, ask):
    report = project.crash()
    change = project.commit("Weigh by tokens", {"trainer/loop.py": LOADER.replace("total /", "2 * total /")})
    answer = ask(report)
    assert (answer["source"]["changed_by"], answer["source"]["likely_fix"]) == ([change], None)
    assert answer["comment"] is None


def test_formatting_moves_and_renames_are_followed_and_not_listed(project, ask):
    report = project.crash()

    def formatted(text):
        return text.replace('"', "'").replace("sum(losses)", "sum(\n        losses,  # All.\n    )")

    project.commit("Fix formatting", {"trainer/loop.py": formatted(LOADER)})
    project.commit("Use src", {"trainer/loop.py": None, "src/trainer/loop.py": formatted(LOADER)})
    function, _, rest = formatted(LOADER).partition("\n\n\n")
    project.commit("Split", {"src/trainer/loop.py": rest, "src/trainer/losses.py": function})
    fix = project.commit(FIX, {"src/trainer/losses.py": formatted(FIXED).partition("\n\n\n")[0]})
    source = ask(report)["source"]
    assert (source["changed_by"], source["likely_fix"]) == ([fix], fix)


def test_a_cherry_pick_is_the_first_release_and_no_news_to_those_who_have_it(project, ask):
    report = project.crash()
    project.commit(FIX, {"trainer/loop.py": FIXED})
    project.git("checkout", "-q", "-b", "stable", "v0.9.0")
    project.commit("Patch release", {"trainer/loop.py": "# Stable.\n" + FIXED}, "v0.9.1")
    other = project.crash("from trainer.loop import evaluate\nevaluate([{'loss': None}])")
    project.git("checkout", "-q", "main")
    project.commit("Release", {}, "v1.0.0")
    assert ask(report)["source"]["changes"][0]["release"] == "v0.9.1"
    assert ask(other)["source"]["changed_by"] == []


def test_a_merge_is_named_by_its_pull_request(project, ask):
    report = project.crash()
    project.git("checkout", "-q", "-b", "topic")
    project.commit("First try", {"trainer/loop.py": FIXED})
    project.git("checkout", "-q", "main")
    project.git(
        "merge", "--no-ff", "-m", "Merge pull request #15 from ada/topic\n\nAllow no batches", "topic"
    )
    (change,) = ask(report)["source"]["changes"]
    assert (change["pull"], change["subject"], change["release"]) == (15, "Allow no batches", None)


def test_the_commits_after_a_good_version_that_touch_the_trace_are_suspects(project, ask):
    project.commit("Guard", {"trainer/loop.py": FIXED}, "v1.0.0")
    culprit = project.commit("Simplify", {"trainer/loop.py": "#\n" * 5 + LOADER})
    project.commit(
        "Add a helper", {"trainer/loop.py": "#\n" * 5 + LOADER + "\n\ndef other():\n    pass\n"}, "v1.1.0"
    )
    source = ask(f"It worked in v1.0.0.\n\n{project.crash()}")["source"]
    assert [suspect["commit"] for suspect in source["suspects"]] == [culprit]


def test_a_fix_that_was_reverted_is_not_offered_until_it_lands_again(project, ask):
    report = project.crash()
    project.git("revert", "--no-edit", project.commit(FIX, {"trainer/loop.py": FIXED}))
    assert ask(report)["source"]["likely_fix"] is None
    again = project.commit(FIX, {"trainer/loop.py": FIXED})
    assert ask(report)["source"]["likely_fix"] == again


def test_whoever_says_they_have_the_fixed_release_is_not_sent_to_it(project, ask):
    report = project.crash()
    project.commit(FIX, {"trainer/loop.py": FIXED}, "v1.0.0")
    assert [finding["id"] for finding in ask(f"trainer 1.0.0\n\n{report}")["findings"]] == ["older-copy"]


def test_whoever_names_a_version_that_also_lacks_the_fix_is_sent_to_the_fix(project, ask):
    report = project.crash()
    project.commit("Add a header", {"trainer/loop.py": "#\n#\n" + LOADER}, "v1.0.0")
    project.commit(FIX, {"trainer/loop.py": "#\n#\n" + FIXED}, "v1.1.0")
    assert [finding["id"] for finding in ask(f"trainer 1.0.0\n\n{report}")["findings"]] == ["already-fixed"]


def test_a_better_message_is_no_fix(project, ask):
    checked = FIXED.replace("return 0.0", 'raise ValueError("empty validation set")')
    project.commit("Check", {"trainer/loop.py": checked}, "v1.0.0")
    report = project.crash()
    reworded = project.commit(FIX, {"trainer/loop.py": checked.replace('"empty', '"an empty')})
    source = ask(report)["source"]
    assert (source["changed_by"], source["likely_fix"]) == ([reworded], None)


def test_a_cherry_pick_is_known_though_the_function_has_the_old_statement_twice(project, ask):
    twice = LOADER.replace("losses)\n\n", "losses)\n    return total / len(losses)\n\n")
    fixed = twice.replace("/ len(losses)", "/ max(1, len(losses))", 1)
    project.commit("Repeat", {"trainer/loop.py": "#\n" + twice}, "v1.0.0")
    report = project.crash()
    project.commit(FIX, {"trainer/loop.py": fixed})
    project.git("checkout", "-q", "-b", "stable", "v1.0.0")
    project.commit("Patch release", {"trainer/loop.py": fixed}, "v1.0.1")
    project.git("checkout", "-q", "main")
    project.commit("Release", {}, "v1.1.0")
    assert ask(report)["source"]["changes"][0]["release"] == "v1.0.1"


def test_a_commits_subject_stays_text_and_mentions_nobody(project, ask):
    report = project.crash()
    project.commit(FIX.replace("set (", "set @ada <img src=x> ` [a](b) ("), {"trainer/loop.py": FIXED})
    page = MarkdownIt().render(ask(report)["comment"])
    assert "@ada" in page
    assert not re.search(r'@ada|<img|href="b"', re.sub(r"(?s)<code.*?</code>", "", page))


@pytest.mark.parametrize(("subject", "named"), [("Fix the mean", True), ("Write one file", False)])
def test_a_change_that_claims_no_fix_needs_a_better_chance(subject, named):
    edit = Edit(None, (), (), 0)
    change = Change(Commit("abc", 0, None, subject, {}), [edit])
    assert [bool(likely_fix([(change, chance)])) for chance in (0.7, 0.8)] == [named, True]
