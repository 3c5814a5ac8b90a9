"""The bot's comments as HTML. They quote strangers, so only the bot's own few tags get through."""

import html
import re
from collections.abc import Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

_OUR_TAGS = re.compile(r"(</?(?:details|summary|sub)>)")


def _raw_html(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    parts = _OUR_TAGS.split(tokens[index].content)
    return "".join(part if odd % 2 else html.escape(html.unescape(part)) for odd, part in enumerate(parts))


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("https://", "http://"))


_PARSER = _Parser("commonmark").enable("table").disable("image")
_PARSER.add_render_rule("html_block", _raw_html)
_PARSER.add_render_rule("html_inline", _raw_html)


def markdown(text: str) -> Markup:
    return Markup(_PARSER.render(text))
