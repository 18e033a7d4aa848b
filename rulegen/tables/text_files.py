"""A file of text, perhaps compressed, in whatever encoding it was saved."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, cast

import chardet

from rulegen.errors import RulegenError
from rulegen.notices import note

_BLOCK = 1 << 20
_LINES_SAMPLED = 1000
# What spreadsheets save. A longer list only adds wrong answers for files with few accents.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "gb18030", "big5", "cp932", "cp949"),
)
# Letters in any of those, with the four-byte characters of GB18030 kept whole.
_WORD = re.compile(rb"(?:[\x81-\xfe]\d[\x81-\xfe]\d|[\x40-\xff])+")


class TextFile:
    def __init__(self, name: str, path: Path, encoding: str | None) -> None:
        self.name, self.path = name, path
        self.size = max(1, path.stat().st_size)
        with path.open("rb") as file:
            self.compressed = file.read(2) == b"\x1f\x8b"
        self.quote_marks, lines = 0, list[bytes]()
        with self._bytes() as (stream, _):
            start = block = stream.read(_BLOCK) + stream.readline(_BLOCK)
            while block:
                self.quote_marks += block.count(b'"') if b'"' in block else 0
                if len(lines) < _LINES_SAMPLED and not block.isascii():
                    lines += [line for line in block.splitlines() if not line.isascii()][:_LINES_SAMPLED]
                block = stream.read(_BLOCK) + stream.readline(_BLOCK)
        # The detector expects prose: among figures and repeats, it takes Chinese labels for Western ones.
        words = list(dict.fromkeys(word for line in lines for word in _WORD.findall(line) if not word.isascii()))
        # Wide encodings and binary files show in their zero bytes, and cannot be cut into words.
        self.encoding = self._codec(encoding or self._detected(start if b"\0" in start else b",".join([*words, b""])))
        self.byte_order_mark = start.startswith(codecs.BOM_UTF8)
        if words and not encoding and not self.encoding.startswith("utf"):
            shown = b", ".join(words[:3]).decode(self.encoding, "replace")[:40]
            note(f"{name}: read as {self.encoding}; if {shown!r} looks wrong, give its --encoding")

    @contextmanager
    def lines(self) -> Iterator[tuple[IO[str], IO[bytes]]]:
        """The text, and the file beneath it, whose position tells how much has been read."""
        codec = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        with self._bytes() as (stream, file):
            try:
                yield io.TextIOWrapper(stream, codec, newline=""), file
            except UnicodeError as error:
                raise RulegenError(
                    f"{self.name}, line {self._undecodable_line()}: this is not {self.encoding} text; "
                    "give the file's --encoding, such as cp1252"
                ) from error

    @contextmanager
    def _bytes(self) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        with self.path.open("rb") as file:
            try:
                yield cast(IO[bytes], gzip.GzipFile(fileobj=file)) if self.compressed else file, file
            except (EOFError, gzip.BadGzipFile, zlib.error) as error:
                raise RulegenError(f"{self.name} is damaged or cut short: {error}") from error

    def _detected(self, sample: bytes) -> str:
        if sample.isascii() and b"\0" not in sample:
            return "utf-8"
        if (encoding := chardet.detect(sample, include_encodings=_ENCODINGS)["encoding"]) is None:
            raise RulegenError(f"{self.name}, line 1: this is not text; give a CSV, Excel, Parquet or JSON Lines file")
        return encoding

    def _codec(self, encoding: str) -> str:
        try:
            "".encode(encoding)
            codec = codecs.lookup(encoding).name
        except LookupError:
            raise RulegenError(f"no encoding is named `{encoding}`; try utf-8, cp1252, gbk or utf-16") from None
        return "utf-8" if codec in ("ascii", "utf-8-sig") else codec

    def _undecodable_line(self) -> int:
        with self._bytes() as (stream, _), suppress(UnicodeError):
            text = io.TextIOWrapper(stream, self.encoding, "replace")
            return next((number for number, line in enumerate(text, 1) if "\ufffd" in line), 1)
        return 1
