"""Reads Cargo.toml files: where each library is, and by which name each crate knows it."""

import tomllib
from typing import Any

from searchbench.index.languages.language import Project
from searchbench.index.languages.paths import files_named, folders_above, join, nearest, parent

_DEPENDENCY_TABLES = ("dependencies", "dev-dependencies", "build-dependencies")


def _table(owner: object, key: str) -> dict[str, Any]:
    value = owner.get(key) if isinstance(owner, dict) else None
    return value if isinstance(value, dict) else {}


def _identifier(name: object) -> str:
    return str(name).replace("-", "_")


class Crates:
    def __init__(self, project: Project) -> None:
        self._facts = project.facts
        self._manifests: dict[str, dict[str, Any]] = {}
        self._libraries: dict[str, list[str]] = {}
        for path in files_named("Cargo.toml", project.facts):
            try:
                manifest = self._manifests[parent(path)] = tomllib.loads(project.read(path))
            except (tomllib.TOMLDecodeError, RecursionError):
                continue
            library = join(parent(path), str(_table(manifest, "lib").get("path", "src/lib.rs")))
            if library in project.facts:
                for name in {
                    _identifier(_table(manifest, key).get("name", "")) for key in ("package", "lib")
                }:
                    self._libraries.setdefault(name, []).append(library)
        self._renamed = {folder: self._renames(each) for folder, each in self._manifests.items()}

    @staticmethod
    def _renames(manifest: dict[str, Any]) -> dict[str, str]:
        owners = [manifest, _table(manifest, "workspace"), *_table(manifest, "target").values()]
        tables = [_table(owner, key) for owner in owners for key in _DEPENDENCY_TABLES]
        return {
            _identifier(name): _identifier(package)
            for table in tables
            for name in table
            if (package := _table(table, name).get("package"))
        }

    def _folders(self, path: str) -> list[str]:
        return [folder for folder in folders_above(path) if folder in self._manifests]

    def library(self, path: str, name: str) -> str | None:
        """The root file of the crate that `path` knows by this name."""
        name = next((self._renamed[f][name] for f in self._folders(path) if name in self._renamed[f]), name)
        return nearest(path, self._libraries.get(name, ())) if name else None

    def root_for(self, path: str) -> str:
        """The crate root of a file that no `mod` declares: itself, unless a macro hid the declaration."""
        for folder in self._folders(path)[:1]:
            inside = path.removeprefix(folder)
            if inside.startswith("src/") and not inside.startswith(("src/bin/", "src/main.rs")):
                roots = (f"{folder}src/{name}.rs" for name in ("lib", "main"))
                return next((root for root in roots if root in self._facts), path)
        return path

    def is_edition_2015(self, path: str) -> bool:
        """Whether the crate is of the 2015 edition, where a `use` starts at the crate root."""
        packages = (_table(self._manifests[folder], "package") for folder in self._folders(path))
        return bool(next(packages, {}).get("edition", "2015") == "2015")
