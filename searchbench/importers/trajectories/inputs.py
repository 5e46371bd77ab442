"""Files, folders and archives as a stream of open files. Nothing is unpacked to disk."""

import bz2
import gzip
import io
import lzma
import os
import re
import stat
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from searchbench.core.errors import InputError

MAX_MEMBERS = 200_000
MAX_EXPANSION = 500
"""How many times its own size a compressed file may unpack to, once that is over ALWAYS_ALLOWED_BYTES."""
ALWAYS_ALLOWED_BYTES = 64 << 20

# zipfile raises RuntimeError for encryption and for a compression that it lacks.
READ_ERRORS = (
    OSError,
    EOFError,
    RuntimeError,
    zlib.error,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
)

_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\0": lzma.open,
}
_TRAJECTORY_SUFFIX = re.compile(r"\.(?:json|jsonl|ndjson|traj)(?:\.gz|\.bz2|\.xz)?$")
_ARCHIVE_SUFFIX = re.compile(r"\.(?:zip|tar|tgz|tar\.\w+)$")
_HIDDEN = re.compile(r"(?:^|/)(?:__MACOSX/|\._|\.git/)")
_HEAD_BYTES = 4096

_Member = tuple[str, IO[bytes] | None]
"""A path in an archive, and its content if it is a regular file."""


@dataclass(frozen=True)
class Input:
    """Valid until the next is asked for. `is_named` says that the user gave this very file."""

    name: str
    stream: IO[bytes]
    is_named: bool = False

    @property
    def is_expected(self) -> bool:
        """Whether a fault in it is worth reporting: runs lie among logs and patches."""
        return self.is_named or _TRAJECTORY_SUFFIX.search(self.name) is not None


class _Refused(OSError):
    """An archive that no honest tool would have made."""


class _Allowance:
    """The bytes that one compressed file may still unpack to."""

    def __init__(self, size: int) -> None:
        self.left = max(size * MAX_EXPANSION, ALWAYS_ALLOWED_BYTES)

    def check(self, size: int) -> None:
        if size > self.left:
            raise _Refused(
                f"it unpacks to over {MAX_EXPANSION} times its size. If you trust it, unpack it first."
            )


class _Metered(io.RawIOBase):
    """Counts what is really unpacked, since an archive's headers can lie."""

    def __init__(self, stream: IO[bytes], allowance: _Allowance | None = None) -> None:
        self._stream, self._allowance = stream, allowance

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        content = self._stream.read(min(len(buffer), 1 << 20))
        if self._allowance:
            self._allowance.check(len(content))
            self._allowance.left -= len(content)
        buffer[: len(content)] = content
        return len(content)

    def close(self) -> None:
        """Frees a decompressor's dictionary, tens of MiB, which would otherwise wait for the collector."""
        self._stream.close()
        super().close()


def open_inputs(paths: Iterable[Path], warn: Callable[[str], None]) -> Iterator[Input]:
    """Each file once, a folder's in order of name. `-` is standard input."""
    read: set[str] = set()
    for given in paths:
        if str(given) == "-":
            yield Input("stdin", sys.stdin.buffer, is_named=True)
            continue
        for path in _files_in(given, warn) if given.is_dir() else [given]:
            if (real := os.path.realpath(path)) not in read:
                read.add(real)
                try:
                    with path.open("rb") as stream:
                        yield from _in_file(path.as_posix(), stream, path is given, warn)
                except (*READ_ERRORS, UnicodeDecodeError) as error:
                    warn(f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}")


def require_existing(paths: Iterable[Path]) -> None:
    if missing := [path for path in paths if str(path) != "-" and not path.exists()]:
        raise InputError("\n".join(f"{path}: no such file or folder" for path in missing))


def _files_in(folder: Path, warn: Callable[[str], None]) -> Iterator[Path]:
    def unreadable(error: OSError) -> None:
        warn(f"{error.filename}: cannot be read: {error.strerror}")

    for parent, folders, names in os.walk(folder, onerror=unreadable):
        folders[:] = sorted(set(folders) - {".git", "__MACOSX"})
        paths = (Path(parent, name) for name in sorted(names) if not name.startswith("._"))
        yield from (path for path in paths if path.is_file())


def _in_file(name: str, file: IO[bytes], is_named: bool, warn: Callable[[str], None]) -> Iterator[Input]:
    allowance = _Allowance(os.fstat(file.fileno()).st_size)
    with _decompressed(file, allowance) as stream:
        head = stream.peek(_HEAD_BYTES)
        is_archive = is_named or _ARCHIVE_SUFFIX.search(name)
        if is_archive and head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            yield from _in_archive(name, _zip_members(file, allowance), allowance, warn)
        elif is_archive and head[257:262] == b"ustar":
            yield from _in_archive(name, _tar_members(stream, allowance), allowance, warn)
        elif is_archive and head.startswith(b"\x28\xb5\x2f\xfd"):
            raise _Refused("Zstandard is not supported. Unpack it first.")
        else:
            yield from _if_json(Input(name, stream, is_named), head)


def _in_archive(
    name: str, members: Iterator[_Member], allowance: _Allowance, warn: Callable[[str], None]
) -> Iterator[Input]:
    for number, (member, content) in enumerate(members, 1):
        path = member.replace("\\", "/")
        if number > MAX_MEMBERS:
            raise _Refused(f"it has over {MAX_MEMBERS:,} members. Unpack it first.")
        if ".." in path.split("/") or re.match(r"/|[A-Za-z]:", path):
            warn(f"{name}: refused {member}: its path leads out of the archive")
        elif content is None:
            warn(f"{name}: refused {member}: it is a link or a special file")
        elif _ARCHIVE_SUFFIX.search(path):
            warn(f"{name}: refused {member}: it is an archive inside an archive")
        elif not _HIDDEN.search(path):
            inner = _decompressed(content, allowance)
            yield from _if_json(Input(f"{name}/{path.removeprefix('./')}", inner), inner.peek(_HEAD_BYTES))


def _if_json(given: Input, head: bytes) -> Iterator[Input]:
    if given.is_expected or b'\n{"' in b"\n" + head[:_HEAD_BYTES]:
        yield given


def _decompressed(stream: IO[bytes], allowance: _Allowance) -> "io.BufferedReader[_Metered]":
    buffered = io.BufferedReader(_Metered(stream), 1 << 16)
    for mark, decompressor in _DECOMPRESSORS.items():
        if buffered.peek(len(mark)).startswith(mark):
            return io.BufferedReader(_Metered(decompressor(buffered), allowance), 1 << 16)
    return buffered


def _tar_members(stream: IO[bytes], allowance: _Allowance) -> Iterator[_Member]:
    with tarfile.open(fileobj=stream, mode="r|", errors="replace") as archive:
        for member in archive:
            allowance.check(member.size)
            if not member.isdir():
                yield (
                    member.name,
                    archive.extractfile(member) if member.isreg() and not member.issparse() else None,
                )


def _zip_members(file: IO[bytes], allowance: _Allowance) -> Iterator[_Member]:
    with zipfile.ZipFile(file) as archive:
        members = sorted(archive.infolist(), key=lambda member: member.filename)
        allowance.check(sum(member.file_size for member in members))
        for member in members:
            if stat.S_ISLNK(member.external_attr >> 16):
                yield member.filename, None
            elif not member.is_dir():
                with archive.open(member) as content:
                    yield member.filename, content
