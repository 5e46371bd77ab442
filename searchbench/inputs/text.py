"""Bytes to text, as editors, shells and spreadsheets really save it."""

import codecs
import gzip
import io
import re
import sys
import zlib
from pathlib import Path
from typing import BinaryIO

from searchbench.core.errors import InputError

MAX_INPUT_BYTES = 1 << 30

_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def decode(content: bytes) -> str | None:
    """Text with LF line ends, or None for binary content. What is not Unicode is read as Windows-1252."""
    encoding = next((name for mark, name in _MARKS if content.startswith(mark)), None)
    encoding = encoding or _unmarked_utf16(content[:400]) or "utf-8"
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError:
        text = content.decode("cp1252" if encoding == "utf-8" else encoding, errors="replace")
    return None if "\0" in text[:8000] else text.replace("\r\n", "\n")


def _unmarked_utf16(head: bytes) -> str | None:
    if b"\0" in head and len(head) >= 4:
        for name, zeros, letters in (("utf-16-le", 1, 0), ("utf-16-be", 0, 1)):
            if head[zeros::2].count(0) > 0.4 * len(head) and min(head[letters::2]) >= ord("\t"):
                return name
    return None


def split_lines(text: str) -> list[str]:
    """Lines as git counts them; str.splitlines also breaks at form feeds and U+2028."""
    return text.removesuffix("\n").split("\n") if text else []


def without_colours(text: str) -> str:
    """Text copied from a terminal has codes that would stick to the words after them."""
    return _COLOUR.sub("", text)


def read_bytes(path: Path) -> bytes:
    """A user's file, or standard input for `-`, unzipped if it is gzip."""
    try:
        with sys.stdin.buffer if str(path) == "-" else path.open("rb") as stream:
            content = _bounded(stream, path)
        if content.startswith(b"\x1f\x8b"):
            content = _bounded(gzip.GzipFile(fileobj=io.BytesIO(content)), path)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}") from error
    return content


def _bounded(stream: BinaryIO | gzip.GzipFile, path: Path) -> bytes:
    chunks, size = [], 0
    while chunk := stream.read(1 << 24):
        chunks.append(chunk)
        size += len(chunk)
        if size > MAX_INPUT_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_INPUT_BYTES >> 20} MiB. Split it.")
    return b"".join(chunks)


def input_text(content: bytes, path: Path) -> str:
    text = decode(content)
    if text is None:
        raise InputError(f"{path}: not a text file")
    return text.replace("\r", "\n")


def read_text(path: Path) -> str:
    return input_text(read_bytes(path), path)
