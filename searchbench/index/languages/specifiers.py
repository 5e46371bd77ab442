"""Which file a JavaScript import names: by relative path, tsconfig.json or a package in the snapshot."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from typing import Any

from searchbench.core.roles import role_of
from searchbench.index.languages.language import Project, Remembered
from searchbench.index.languages.paths import as_folder, files_named, folders_above, join, nearest, parent
from searchbench.inputs.lenient_json import parse_jsonc

_TYPED = (".ts", ".tsx", ".d.ts", ".mts", ".cts", ".d.mts", ".d.cts")
_UNTYPED = (".js", ".jsx", ".mjs", ".cjs")
_ASSETS = (".json", ".vue", ".svelte")
# SvelteKit, Vue and Nuxt define these in files that are generated, or that we do not run.
_ALIASES = {"$lib": ("src/lib/",), "@": ("src/", ""), "~": ("src/", "")}
_ENTRY_FIELDS = ("source", "module", "main", "types")
_BUILD_FOLDER = r"^(\./)?(dist|lib|build|out|esm?|cjs)/((esm?|cjs|types)/)?"


class Specifiers:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._json = cache(self._read_json)
        self._options = Remembered(self._find_options)
        self._from_folder = cache(self._find)

    def file(self, path: str, specifier: str) -> str | None:
        return self._from_folder(parent(path), specifier.partition("?")[0], path.endswith(_TYPED))

    def _find(self, folder: str, specifier: str, is_typed: bool) -> str | None:
        endings = (*_TYPED, *_UNTYPED) if is_typed else (*_UNTYPED, *_TYPED)
        for place in self._places(folder, specifier):
            for each in (place, *self._entries(as_folder(place), ".")):
                stem = re.sub(r"(\.d)?\.[cm]?[jt]sx?$", "", each)
                files = [each, *(each + ending for ending in endings + _ASSETS)]
                files += [stem + ending for ending in endings if stem != each]
                files += [f"{as_folder(each)}index{ending}" for ending in endings]
                if found := next((file for file in files if file in self._project.facts), None):
                    return found
        return None

    def _places(self, folder: str, specifier: str) -> Iterator[str]:
        if specifier.startswith("."):
            yield join(folder, specifier)
            return
        above = (folder, *folders_above(folder))
        configs = (f"{each}{name}config.json" for each in above for name in ("ts", "js"))
        for config in (each for found in configs for each in self._projects(found, folder)):
            options = self._options[config] or {}
            base = options.get("baseUrl", options.get("pathsFolder", ""))
            yield from (join(base, each) for each in _mapped(options.get("paths"), specifier))
            if "baseUrl" in options:
                yield join(base, specifier)
        alias, _, rest = specifier.partition("/")
        packages = (each for each in above if f"{each}package.json" in self._project.facts)
        yield from (join(package + each, rest) for package in packages for each in _ALIASES.get(alias, ()))
        if specifier.startswith("#"):
            for each in above:
                yield from _sources(
                    each, _mapped(self._json(f"{each}package.json").get("imports"), specifier)
                )
        parts = specifier.split("/")
        size = 2 if specifier.startswith("@") else 1
        if manifest := nearest(f"{folder}package.json", self._packages.get("/".join(parts[:size]), ())):
            yield from self._entries(parent(manifest), "/".join([".", *parts[size:]]))

    def _projects(self, config: str, folder: str) -> list[str]:
        """List the projects that a tsconfig.json refers to, if they include the folder, and then itself."""
        found = [config] if config in self._project.facts else []
        for each in found:
            paths = (join(parent(each), path) for path in _strings(self._json(each).get("references")))
            files = (path if path.endswith(".json") else f"{as_folder(path)}tsconfig.json" for path in paths)
            found += [file for file in dict.fromkeys(files) if file not in found]
        return [each for each in found[1:] if self._includes(each, folder)] + found[:1]

    def _includes(self, config: str, folder: str) -> bool:
        for pattern in (self._options[config] or {}).get("include", [parent(config)]):
            fixed, star, _ = pattern.partition("*")
            if fixed in self._project.facts:
                if parent(fixed) == folder:
                    return True
            elif folder.startswith(fixed if star else as_folder(fixed.rstrip("/"))):
                return True
        return False

    def _entries(self, folder: str, subpath: str) -> Iterator[str]:
        """Where a package's subpath may lie. Built files are rarely committed, so their sources count too."""
        manifest = self._json(f"{folder}package.json")
        if not manifest:
            return
        exports = manifest.get("exports")
        if not (isinstance(exports, dict) and any(key.startswith(".") for key in exports)):
            exports = {".": exports}
        fields = [manifest.get(field) for field in _ENTRY_FIELDS] if subpath == "." else []
        usual = [f"{subpath}/src/index", f"src/{subpath}", subpath]
        yield from _sources(
            folder, [*_strings(fields[:1]), *_mapped(exports, subpath), *_strings(fields), *usual]
        )

    @cached_property
    def _packages(self) -> dict[str, list[str]]:
        """Manifests by package name. One among tests is a fixture, which may bear any name."""
        packages: dict[str, list[str]] = {}
        for manifest in files_named("package.json", self._project.facts):
            name = self._json(manifest).get("name")
            if isinstance(name, str) and role_of(manifest) == "code":
                packages.setdefault(name, []).append(manifest)
        return packages

    def _find_options(self, config: str) -> dict[str, Any]:
        """Read baseUrl, paths and include, with what the file extends, and the folder that gave the paths."""
        document, folder = self._json(config), parent(config)
        options: dict[str, Any] = {}
        for base in _strings(document.get("extends")):
            options |= self._options[join(folder, base).removesuffix(".json") + ".json"] or {}
        if "include" in document or "files" in document:
            patterns = _strings([document.get("include"), document.get("files")])
            options["include"] = [join(folder, pattern) for pattern in patterns]
        own = document.get("compilerOptions")
        if isinstance(own, dict) and isinstance(own.get("baseUrl"), str):
            options["baseUrl"] = join(folder, own["baseUrl"])
        if isinstance(own, dict) and "paths" in own:
            options |= {"paths": own["paths"], "pathsFolder": folder}
        return options

    def _read_json(self, path: str) -> dict[str, Any]:
        """Comments and trailing commas are allowed. A broken file says nothing."""
        if path not in self._project.facts:
            return {}
        try:
            document = parse_jsonc(self._project.read(path))
        except ValueError:
            return {}
        return document if isinstance(document, dict) else {}


def _sources(folder: str, entries: Iterable[str]) -> Iterator[str]:
    for entry in entries:
        yield join(folder, re.sub(_BUILD_FOLDER, "src/", entry))
        yield join(folder, entry)


def _mapped(table: object, specifier: str) -> list[str]:
    """By a table like that of `paths` or `exports`: the exact key, or else the longest before a star."""
    if not isinstance(table, dict):
        return []
    if specifier in table:
        return _strings(table[specifier])
    for key in sorted(table, key=lambda key: -key.find("*")):
        before, star, after = key.partition("*")
        if star and specifier.startswith(before) and specifier.endswith(after):
            middle = specifier[len(before) : len(specifier) - len(after)]
            return [each.replace("*", middle) for each in _strings(table[key])]
    return []


def _strings(value: object) -> list[str]:
    """Every string in a JSON value, in order."""
    found, pending = [], [value]
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            found.append(value)
        elif isinstance(value, dict | list):
            pending += reversed(value.values() if isinstance(value, dict) else value)
    return found
