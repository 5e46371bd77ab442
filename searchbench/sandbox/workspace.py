"""A task's files on disk, with its commit and that commit's ancestors, and nothing else of the repository."""

import os
import re
import shutil
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from searchbench.core.paths import WORKSPACE
from searchbench.index.index import Index
from searchbench.sandbox.processes import scratch_folder
from searchbench.sandbox.secrets import plain_environment
from searchbench.snapshots.combined import members, workspace_folder
from searchbench.snapshots.commit import CommitSnapshot
from searchbench.snapshots.folder import FolderSnapshot
from searchbench.snapshots.git import decode_path, run_git
from searchbench.snapshots.log import Log
from searchbench.snapshots.snapshot import Snapshot

SOURCES = ("visible", "empty", "hidden")
# One date for every file and for a folder's only commit, so that a listing is the same in every run.
_DATE = 946_684_800
_IDENTITY = {"NAME": "SearchBench", "EMAIL": "searchbench@example.invalid", "DATE": f"{_DATE} +0000"}
_GIT_ENVIRONMENT = {
    # The user's filters and hooks must not run on the task's files.
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{who}_{key}": value for who in ("AUTHOR", "COMMITTER") for key, value in _IDENTITY.items()},
}

_built: weakref.WeakKeyDictionary[Index, dict[str, Path]] = weakref.WeakKeyDictionary()


@dataclass(frozen=True)
class OwnWorkspace:
    """A copy that one run may change. `scratch` is an empty folder beside it."""

    root: Path
    scratch: Path

    def as_shown(self, text: str) -> str:
        """Text with the same paths in every run, and none of this machine."""
        return text.replace(str(self.root), WORKSPACE).replace(str(self.scratch), "/scratch")

    def as_real(self, text: str) -> str:
        return re.sub(rf"(?<![\w./-]){WORKSPACE}(?![\w.-])", lambda _: str(self.root), text)


def shared_workspace(index: Index, source: str = "visible") -> Path:
    """Built once for all of a task's runs, which must only read it. It lasts as long as the index."""
    folders = _built.setdefault(index, {})
    if source not in folders:
        with index.building(), ExitStack() as stack:
            root = stack.enter_context(scratch_folder())
            for folder, member in _members(index.snapshot).values() if source != "hidden" else ():
                _fill(root / folder, member, source)
            _set_dates(root)
            for folder, _ in _members(index.snapshot).values() if source != "hidden" else ():
                _git(root / folder, "update-index", "-q", "--refresh")
            weakref.finalize(index, stack.pop_all().close)
        folders[source] = root
    return folders[source]


@contextmanager
def own_workspace(index: Index, source: str = "visible") -> Iterator[OwnWorkspace]:
    with scratch_folder() as folder:
        own = OwnWorkspace(folder / "workspace", folder / "scratch")
        with index.building():
            shutil.copytree(shared_workspace(index, source), own.root, symlinks=True, copy_function=_copy)
        own.scratch.mkdir()
        yield own


def changed_files(index: Index, source: str, root: Path) -> list[str]:
    """Files edited, deleted or added in a copy. Its own .git is not asked: an agent may have committed."""
    changed, original = [], shared_workspace(index, source)
    if source == "hidden":
        return sorted(path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file())
    for prefix, (folder, _) in _members(index.snapshot).items():
        (root / folder).mkdir(parents=True, exist_ok=True)
        status = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
        listing = _git(root / folder, *status, GIT_DIR=str(original / folder / ".git"), GIT_WORK_TREE=".")
        changed += [prefix + record[3:] for record in decode_path(listing).split("\0") if record]
    return changed


def origins(snapshot: Snapshot) -> list[Path]:
    """The folders that hold more than the task may see."""
    folders = [member.folder for _, member in _members(snapshot).values() if isinstance(member, Log)]
    stores = [
        _git_path(m.folder, "objects")
        for _, m in _members(snapshot).values()
        if isinstance(m, CommitSnapshot)
    ]
    return [folder.resolve() for folder in (*folders, *stores)]


def commits_of(snapshot: Snapshot) -> list[str]:
    return [member.head or "" for _, member in _members(snapshot).values() if isinstance(member, Log)]


def _members(snapshot: Snapshot) -> dict[str, tuple[str, Snapshot]]:
    """By the prefix of its files' names: each repository's folder in the workspace, and its snapshot."""
    return {repo and f"{repo}:": (workspace_folder(repo), each) for repo, each in members(snapshot).items()}


def _fill(folder: Path, snapshot: Snapshot, source: str) -> None:
    folder.mkdir(exist_ok=True)
    if source == "visible" and isinstance(snapshot, CommitSnapshot) and not snapshot.subfolder:
        _check_out(folder, snapshot.folder, str(snapshot.head))
        return
    for file, entry in snapshot.files.items():
        if entry.kind != "file" or {"..", ".git", ""} & set(file.lower().split("/")):
            continue
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        if source == "empty":
            (folder / file).touch()
        elif isinstance(snapshot, FolderSnapshot) and (snapshot.folder / file).is_file():
            shutil.copy(snapshot.folder / file, folder / file)
        else:
            (folder / file).write_bytes(snapshot.read(file) or b"")
    _git(folder, "init", "-q", "--template=", "-b", "main")
    _git(folder, "add", "--all", "--force")
    _git(folder, "commit", "-q", "--allow-empty", "-m", "Import the files")


def _check_out(folder: Path, clone: Path, commit: str) -> None:
    hashing = "sha256" if len(commit) == 64 else "sha1"
    _git(folder, "init", "-q", "--template=", "-b", "main", f"--object-format={hashing}")
    if (shallow := _git_path(clone, "shallow")).is_file():
        ancestors = set(run_git(clone, "rev-list", commit, "--").split())
        if edges := [line for line in shallow.read_bytes().split() if line in ancestors]:
            (folder / ".git" / "shallow").write_bytes(b"\n".join(edges) + b"\n")
    # Only what the commit reaches is packed. The clone is lent for this one command, and never written.
    _git(
        folder,
        *("pack-objects", "-q", "--revs", "--delta-base-offset", "--window=0", "--compression=1"),
        *("--missing=allow-any", ".git/objects/pack/pack"),
        stdin=f"{commit}\n".encode(),
        GIT_ALTERNATE_OBJECT_DIRECTORIES=_c_quoted(_git_path(clone, "objects")),
    )
    _git(folder, "update-ref", "HEAD", commit)
    _git(folder, "read-tree", "--reset", "-u", "HEAD")


def _c_quoted(path: Path) -> str:
    """In a list of folders, a bare colon would end the name."""
    return '"' + str(path).replace("\\", "\\\\").replace('"', '\\"') + '"'


def _git_path(clone: Path, name: str) -> Path:
    return clone.absolute() / os.fsdecode(run_git(clone, "rev-parse", "--git-path", name)).rstrip("\n")


def _git(folder: Path, *arguments: str, stdin: bytes = b"", **variables: str) -> bytes:
    environment = plain_environment() | _GIT_ENVIRONMENT | variables
    return run_git(folder, *arguments, stdin=stdin, environment=environment)


def _set_dates(root: Path) -> None:
    for folder, _, names in os.walk(root):
        for name in (*names, "."):
            os.utime(os.path.join(folder, name), (_DATE, _DATE), follow_symlinks=False)


def _copy(source: str, target: str) -> None:
    """Git never changes a pack, and the packs are most of the bytes."""
    if "/.git/objects/pack/" in source:
        try:
            return os.link(source, target)
        except OSError:
            pass
    shutil.copy2(source, target)
    return None
