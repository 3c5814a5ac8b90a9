"""The bot's comments as HTML. They quote strangers, so only the bot's own few tags get through."""

import html
import re
from collections.abc import Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

_OUR_TAGS = re.compile(r"(</?(?:details|summary|sub)>)")
_REFERENCE = re.compile(r"(?<![&\w])#(?P<issue>[0-9]+)\b|\b[0-9a-f]{40}\b")


def _raw_html(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    parts = _OUR_TAGS.split(tokens[index].content)
    return "".join(part if odd % 2 else html.escape(html.unescape(part)) for odd, part in enumerate(parts))


def _text(_renderer: Any, tokens: Sequence[Token], index: int, _options: Any, env: dict[str, str]) -> str:
    """With issues and commits linked, as GitHub would."""
    text, base = html.escape(tokens[index].content), html.escape(env["repository_url"])

    def linked(found: re.Match[str]) -> str:
        if number := found["issue"]:
            return f'<a href="{base}/issues/{number}">#{number}</a>'
        return f'<a class="mono" href="{base}/commit/{found[0]}" title="{found[0]}">{found[0][:12]}</a>'

    in_link = index and tokens[index - 1].type == "link_open"
    return text if in_link else _REFERENCE.sub(linked, text)


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("https://", "http://"))


_PARSER = _Parser("commonmark").enable("table").disable("image")
_PARSER.add_render_rule("html_block", _raw_html)
_PARSER.add_render_rule("html_inline", _raw_html)
_PARSER.add_render_rule("text", _text)


def markdown(text: str, repository_url: str) -> Markup:
    return Markup(_PARSER.render(text, {"repository_url": repository_url}))
