"""Builds sandboxes: for a shell that sees only its workspace, and for an agent that sees all but the fix."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from searchbench.core.paths import WORKSPACE

TOOLS = "/tools"
SHELL_PATH = f"{TOOLS}:/usr/local/bin:/usr/bin:/bin"
_SYSTEM = (
    *("/bin", "/sbin", "/lib", "/lib64", "/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64", "/usr/libexec"),
    *("/usr/share", "/usr/local/bin", "/usr/local/lib", "/etc/alternatives", "/etc/ld.so.cache"),
)
# An installed package can be a later version of the task's repository.
_INSTALLED = ("python*/site-packages", "python*/dist-packages", "python*/ensurepip", "node_modules")
_TMP_BYTES = 256 << 20
# With a process namespace of its own, everything inside dies with the sandbox.
_OWN_PROCESSES = ("--unshare-pid", "--die-with-parent", "--proc", "/proc", "--cap-drop", "ALL")


@cache
def sandbox_problem() -> str | None:
    """Say why bubblewrap cannot be used here, or return None."""
    if not shutil.which("bwrap"):
        return "bubblewrap (bwrap) is not installed"
    probe = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", *_OWN_PROCESSES, "true"]
    done = subprocess.run(probe, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    return f"bubblewrap does not work here ({done.stderr.strip()})" if done.returncode else None


def shell_sandbox(workspace: Path, private: Iterable[Path]) -> list[str]:
    """Build a read-only sandbox with no network, which shows only the workspace and installed programs."""
    python = Path(sys.executable).resolve()
    places = [*map(Path, _SYSTEM), python.parent, Path(sys.base_prefix, "lib").resolve()]
    present = [place for place in dict.fromkeys(places) if place.exists()]
    bound = [place for place in present if not place.is_symlink()]
    size = ["--size", str(_TMP_BYTES)] if _limits_size() else []
    words = ["--unshare-all", "--hostname", "sandbox", *size, "--tmpfs", "/tmp"]
    for place in present:
        words += ["--ro-bind", str(place)] if place in bound else ["--symlink", os.readlink(place)]
        words.append(str(place))
    installed = [found.resolve() for place in bound for name in _INSTALLED for found in place.glob(name)]
    words += _masks(path for path in (*installed, *private) if any(place in path.parents for place in bound))
    for name in ("python", "python3"):
        words += ["--symlink", str(python), f"{TOOLS}/{name}"]
    if ripgrep := shutil.which("rg"):
        words += ["--ro-bind", ripgrep, f"{TOOLS}/rg"]
    words += ["--ro-bind", str(workspace), WORKSPACE, "--chdir", WORKSPACE, "--dev", "/dev", "--new-session"]
    return [_bwrap(), *words, *_OWN_PROCESSES, "--remount-ro", "/", "--"]


def agent_sandbox(private: Iterable[Path], needed: Iterable[Path]) -> list[str]:
    """Build a sandbox that hides only the private paths. `needed` paths inside them stay visible."""
    hidden = [path for path in private if path.exists()]
    kept = [path for path in needed if any(each in path.parents for each in hidden)]
    restored = [word for path in kept for word in ("--bind", str(path), str(path))]
    return [_bwrap(), "--dev-bind", "/", "/", *_masks(hidden), *restored, *_OWN_PROCESSES, "--"]


def _masks(paths: Iterable[Path]) -> list[str]:
    present = {path for path in paths if path.exists()}
    outermost = sorted(path for path in present if present.isdisjoint(path.parents))
    return [
        word
        for path in outermost
        for word in (("--tmpfs", str(path)) if path.is_dir() else ("--ro-bind", os.devnull, str(path)))
    ]


def _bwrap() -> str:
    return shutil.which("bwrap") or "bwrap"


@cache
def _limits_size() -> bool:
    return "--size" in subprocess.run(["bwrap", "--help"], capture_output=True, text=True).stdout
