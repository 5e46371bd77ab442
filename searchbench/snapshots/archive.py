"""Unpacking a .tar.gz, zip or wheel that nobody vouches for."""

import gzip
import io
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from searchbench.core.errors import InfrastructureError

MAX_UNPACKED_BYTES = 256 << 20
MAX_MEMBERS = 50_000
MAX_DEPTH = 64

_MAX_HEADER_BYTES = 1 << 20


class _Member(NamedTuple):
    name: str
    size: int
    is_plain: bool
    is_folder: bool
    read: Callable[[], bytes]


def unpack(archive: bytes, folder: Path) -> Path:
    """Write the plain files into `folder`, and return their root: an sdist's one top folder, or `folder`."""
    members = _tar_members if archive.startswith(b"\x1f\x8b") else _zip_members
    try:
        # Sizes and names are judged first, so that a refusal costs no disk.
        _refuse_if_unsafe(members(archive))
        for member in members(archive):
            if not member.is_folder:
                place = folder / member.name
                place.parent.mkdir(parents=True, exist_ok=True)
                place.write_bytes(member.read())
    except (
        tarfile.TarError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        OSError,
        RuntimeError,
        ValueError,
    ) as e:
        raise InfrastructureError(f"the archive cannot be unpacked as a .tar.gz, zip or wheel: {e}") from e
    top = list(folder.iterdir())
    return top[0] if len(top) == 1 and top[0].is_dir() else folder


def _refuse_if_unsafe(members: Iterator[_Member]) -> None:
    total = 0
    for number, member in enumerate(members, 1):
        total += member.size
        name, parts = member.name, PurePosixPath(member.name).parts
        faults = {
            f"it has over {MAX_MEMBERS:,} members": number > MAX_MEMBERS,
            f"it unpacks to over {MAX_UNPACKED_BYTES >> 20} MiB": total > MAX_UNPACKED_BYTES,
            f"{name!r:.200} is a link or a special file": not member.is_plain or member.size < 0,
            f"{name!r:.200} is over {MAX_DEPTH} folders deep": len(parts) > MAX_DEPTH,
            f"{name!r:.200} leads outside it": (
                name.startswith("/") or "\\" in name or any(p == ".." or p[1:2] == ":" for p in parts)
            ),
        }
        for fault, found in faults.items():
            if found:
                raise InfrastructureError(f"the archive was refused: {fault}")


class _Unzipped(gzip.GzipFile):
    """tarfile reads a header of any stated length into memory, so reads are limited here."""

    allowance = _MAX_HEADER_BYTES

    def read(self, size: int | None = -1) -> bytes:
        self.allowance -= size or 0
        if size is None or size < 0 or self.allowance < 0:
            raise InfrastructureError(
                f"the archive was refused: a header is over {_MAX_HEADER_BYTES >> 20} MiB"
            )
        if self.tell() > 2 * MAX_UNPACKED_BYTES:
            raise InfrastructureError(
                f"the archive was refused: its headers are over {MAX_UNPACKED_BYTES >> 20} MiB"
            )
        return super().read(size)


def _tar_members(archive: bytes) -> Iterator[_Member]:
    with _Unzipped(fileobj=io.BytesIO(archive)) as stream, tarfile.open(fileobj=stream, mode="r:") as tar:

        def read(member: tarfile.TarInfo) -> bytes:
            stream.seek(member.offset_data)
            return gzip.GzipFile.read(stream, member.size)

        for member in tar:
            is_plain = member.isdir() or (member.isreg() and not member.issparse())
            yield _Member(member.name, member.size, is_plain, member.isdir(), partial(read, member))
            stream.allowance = _MAX_HEADER_BYTES


def _zip_members(archive: bytes) -> Iterator[_Member]:
    with zipfile.ZipFile(io.BytesIO(archive)) as zipped:

        def read(member: zipfile.ZipInfo) -> bytes:
            # Only these two methods stop at a stated size, and only when asked for that many bytes.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError(f"{member.filename!r:.200} is neither stored nor deflated")
            with zipped.open(member) as stream:
                return stream.read(member.file_size)

        for member in zipped.infolist():
            is_plain = stat.S_IFMT(member.external_attr >> 16) in (0, stat.S_IFREG, stat.S_IFDIR)
            yield _Member(member.filename, member.file_size, is_plain, member.is_dir(), partial(read, member))
