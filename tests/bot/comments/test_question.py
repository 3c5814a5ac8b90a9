import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bot.comments.question import render_question

_PIECES = [
    *(
        "@ann",
        "@org/team",
        "#12",
        "GH-12",
        "a/b#1",
        "&#64;ann",
        "\\",
        "`",
        "``",
        "```\n",
        "~~~",
        "\n",
        "\r",
        " ",
    ),
    *("<img src=x>", "<!--", "[a](b)", "![a]", "https://github.com/a/b/issues/1", "https://a.b/c", "/close"),
]


def html(text):
    return MarkdownIt().render(render_question("reporter", "maintainer", text))


@given(st.lists(st.sampled_from(_PIECES), max_size=8).map("".join))
def test_it_mentions_only_the_reporter_and_links_no_issue(text):
    outside_code = re.sub(r"(?s)<code.*?</code>", " ", html(text))
    assert re.findall(
        r"@\w+|#\d|GH-\d|<img|<!--|://\S*/issues/", re.sub(r"<a .*?</a>", "", outside_code)
    ) == ["@reporter"]
    assert all(re.fullmatch(r"https://a\.b/c.*", url) for url in re.findall(r'href="(.*?)"', outside_code))
    assert not re.search(r"(?m)^/", render_question("reporter", "maintainer", text))


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Run `a_b --c` on a_b.", "Run <code>a_b --c</code> on a_b."),
        ("Try:\n```sh\nls *\n\n  pwd\n```\nThanks", ">ls *\n\n  pwd\n</code></pre>\n<p>Thanks"),
        ("See https://example.com/a_b#c.", '<a href="https://example.com/a_b#c">'),
    ],
)
def test_code_and_addresses_keep_their_meaning(text, shown):
    assert shown in html(text)
