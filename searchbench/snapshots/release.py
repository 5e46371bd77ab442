"""A published release, downloaded once and kept unpacked in the cache under its sha256."""

import shutil
from pathlib import Path

from filelock import FileLock

from searchbench.core.errors import InfrastructureError
from searchbench.core.folders import cache_folder, slug
from searchbench.core.task import Release
from searchbench.snapshots.archive import unpack


def release_folder(release: Release) -> Path:
    """The folder appears whole or not at all, whatever other processes do."""
    folder = cache_folder() / "releases" / slug(release.sha256)
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.is_dir():
                _fill(release, folder)
    return folder


def _fill(release: Release, folder: Path) -> None:
    from searchbench.snapshots.package_index import download

    draft = Path(f"{folder}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    try:
        unpack(download(release), draft).rename(folder)
    except InfrastructureError as error:
        raise InfrastructureError(f"{release.package} {release.version}: {error}") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)
