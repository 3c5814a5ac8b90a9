"""Restore lines that were glued together, escaped or wrapped."""

from collections import Counter
from itertools import pairwise

from classifier.parsing.cleanup.prefixes import split_prefix
from classifier.patterns import Pattern

MAX_LINE_LENGTH = 4000
_CUT = " … "

_ESCAPED_TRACE = Pattern(
    r'\\n\s*+(?:File \\{0,3}"|Traceback \(|frame #\d|#\d++ ++0x|\w{1,60}Error: |Exception raised'
    r"|\d{4}-\d\d-\d\d \d\d:)"
)
_ESCAPE = Pattern(r"""\\{1,2}+r\\{1,2}+n|\\{1,2}+n|\\{1,3}+["']|\\t""")
_FRAME = r'File "[^"\n]{1,400}+", line \d'
_GLUED_FRAME = Pattern(rf"(?<=\S) *+(?={_FRAME})")
_GLUED_AFTER_FRAME = Pattern(rf"{_FRAME}\d*+,? in \S++\K ++(?=\S)")
_GLUED_EXCEPTION = Pattern(r"(?<=\S)(?<!raise|except|class) ++(?=(?:\w++\.)*+[A-Z]\w*(?:Error|Exception): )")
_GLUED_NATIVE_FRAME = Pattern(r"(?<=\S)(?<!frame) ++(?=frame #\d++: |#\d++ ++0x[\da-f]{6})")
# A terminal pads each row to its width, and some copy the rows without line ends.
_PADDING = Pattern(r"(?<=\S) {20,}+(?=[(\[A-Z]| {0,4}File)")

_STARTS_A_LINE = Pattern(
    r'\s*+(?:File "|Traceback|#\d|frame #|@ |\$ |[\w.]++(?<=Error|Exception|Warning)(?::|$))'
    r"| {2}| *+$|[=\-_*│|+]{3}"
)
_UNFINISHED_FRAME = Pattern(
    r'File "(?![^"]*+", line \d++,? in \S)|#\d++:? .*+(?<![)\s]|:\d{1,6}|\.so[.\d]{0,9})'
)
# More than any format looks across.
_BLANK_LINES = "\n" * 60
_BLANK_RUN = Pattern(r"\n{60,}+")
_TERMINAL_WIDTHS = range(60, 400)


def split_lines(text: str) -> list[str]:
    """Lines of bounded length, with traces that were flattened into one line restored."""
    if _BLANK_LINES in text:
        text = _BLANK_RUN.sub(_BLANK_LINES, text)
    lines: list[str] = []
    for line in text.split("\n"):
        if len(line) < 80:
            lines.append(line)
        else:
            lines += map(_clipped, _unflatten(line))
    return lines


def _clipped(line: str) -> str:
    """The end of an endless line is kept too: errors get glued to progress output."""
    if len(line) <= MAX_LINE_LENGTH:
        return line
    return f"{line[: MAX_LINE_LENGTH - 1000]}{_CUT}{line[-997:]}"


def has_clipped_line(text: str) -> bool:
    """Even once its prefix is gone or it is quoted anew."""
    return any(_CUT in line and len(line) > MAX_LINE_LENGTH / 2 for line in text.split("\n"))


def _unflatten(line: str) -> list[str]:
    if "\\n" in line and _ESCAPED_TRACE.search(line):
        return _ESCAPE.sub(
            lambda escape: {"n": "\n", "t": "\t"}.get(escape[0][-1], escape[0][-1]), line
        ).split("\n")
    if line.count('File "') + ("most recent call" in line) > 1 and not line.startswith("raise"):
        if len(rows := _PADDING.sub("\n", line).split("\n")) > 1:
            return rows
        line = _GLUED_AFTER_FRAME.sub("\n    ", _GLUED_FRAME.sub("\n  ", line))
        return _GLUED_EXCEPTION.sub("\n", line).split("\n")
    if " " * 20 in line and split_prefix(line).source and line.count("pid=") > 1:
        return _PADDING.sub("\n", line).split("\n")
    if line.count("#") > 2 and ("frame #1" in line or "#1 " in line):
        return _GLUED_NATIVE_FRAME.sub("\n", line).split("\n")
    return [line]


def join_hard_wraps(lines: list[str]) -> list[str]:
    """Rejoin rows that a terminal broke at its width, which shows in frames that stop half-way."""
    suspects = [
        (line, following)
        for line, following in pairwise(lines)
        if ('File "' in line or "#" in line) and len(line) in _TERMINAL_WIDTHS and following[:2] != "  "
    ]
    if len(lines) < 3 or not suspects:
        return lines
    lengths = Counter(map(len, lines))
    broken = Counter(
        len(line)
        for line, following in suspects
        if lengths[len(line)] > 1 and _UNFINISHED_FRAME.search(line) and _continues(following)
    )
    for width, _ in broken.most_common(1):
        full = [index for index, line in enumerate(lines) if len(line) == width]
        if all(len(line) <= width for line in lines[full[0] : full[-1]]):
            return _joined(lines, width)
    return lines


def _continues(line: str) -> bool:
    return not _STARTS_A_LINE.match(line) and split_prefix(line).text == line


def _joined(lines: list[str], width: int) -> list[str]:
    joined: list[str] = []
    wrapped = False
    for line in lines:
        if wrapped and len(joined[-1]) + width <= MAX_LINE_LENGTH and _continues(line):
            joined[-1] += line
        else:
            joined.append(line)
        wrapped = len(line) == width
    return joined
