"""Text from the bytes of a saved file. It never fails."""

import io
import json
import re
from collections.abc import Iterator
from typing import BinaryIO

_STRAY_BYTES = re.compile("[\udc80-\udcff]+")


def decode_report(data: bytes) -> str:
    return _with_stray_bytes(data.decode(*_codec(data[:4])))


def decode_lines(stream: BinaryIO, start: bytes, longest: int) -> Iterator[str]:
    """`start` is what the stream begins with. A longer line comes in pieces."""
    with io.TextIOWrapper(stream, *_codec(start[:4])) as text:
        while line := text.readline(longest):
            yield _with_stray_bytes(line)


def _codec(start: bytes) -> tuple[str, str]:
    # A log that was emptied while a program wrote to it begins with zeros.
    encoding = json.detect_encoding(start) if any(start) else "utf-8"
    return encoding, "surrogateescape" if encoding.startswith("utf-8") else "replace"


def _with_stray_bytes(text: str) -> str:
    """What is not UTF-8 is read as Windows-1252. chardet would garble a UTF-8 log for one such byte."""
    return _STRAY_BYTES.sub(
        lambda stray: stray[0].encode(errors="surrogateescape").decode("cp1252", "replace"), text
    )
