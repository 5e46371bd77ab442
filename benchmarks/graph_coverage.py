"""Per repository and language: in-repository imports that are resolved, and source files with no edge.

Each repository is taken at its first task's commit. Whether an import is in-repository is judged by its
text and the names that the repository declares, never by the resolver, so the share can fall short.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import click

from searchbench.core.roles import role_of
from searchbench.index.facts import Import
from searchbench.index.index import Index
from searchbench.index.languages import language_of
from searchbench.snapshots.opening import open_path, open_sources
from searchbench.snapshots.repositories import Repositories
from searchbench.tasks.loading import load_tasks

_FAMILIES = {"typescript": "javascript", "kotlin": "java", "cpp": "c", "c-header": "c"}
_MANIFESTS = {
    "go.mod": ("go", r"(?m)^module\s+(\S+)"),
    "package.json": ("javascript", r'"name"\s*:\s*"([^"]+)"'),
    "Cargo.toml": ("rust", r'\[package\][^[]*?\bname\s*=\s*"([^"]+)"'),
}
_EXAMPLES = re.compile(r"(^|/)(examples?|samples?|demos?)/", re.IGNORECASE)
_FEWEST_FILES = 15


def family_of(file: str) -> str:
    language = language_of(file)
    return _FAMILIES.get(language.name, language.name) if language else ""


def declared_names(index: Index) -> dict[str, set[str]]:
    """By family of languages: packages, modules, crates and namespaces that the repository provides."""
    names = defaultdict(set, rust={"crate", "self", "super"})
    for file, facts in index.facts.items():
        *folders, name = file.split("/")
        family = family_of(file)
        if family in ("java", "csharp", "php") and facts.package:
            names[family].add(facts.package)
        elif role_of(file) != "code":
            continue
        elif name in _MANIFESTS and (found := re.search(_MANIFESTS[name][1], index.read(file))):
            names[_MANIFESTS[name][0]].add(found[1].replace("-", "_") if name == "Cargo.toml" else found[1])
        elif name == "__init__.py" and folders and "/".join([*folders[:-1], name]) not in index.facts:
            names[family].add(folders[-1])
        elif family == "ruby" and folders[:1] == ["lib"]:
            names[family].add(file.split("/")[1].removesuffix(".rb"))
    return names


def is_in_repository(statement: Import, family: str, names: set[str]) -> bool:
    """Relative, quoted in C, or under a declared name."""
    if family == "c":
        return not statement.name or any(statement.module.startswith(f"{name}/") for name in names)
    if family == "csharp" and (statement.alias == "global" or statement.module.split(".")[0] == "System"):
        return False  # A global using serves other files, and projects fill gaps in System.
    module = statement.module or (statement.name if family == "rust" else "")
    starts = [module[: found.start()] for found in re.finditer(r"[./]|$", module)]
    return module.startswith(".") or not names.isdisjoint(starts)


def rows(index: Index, list_misses: bool) -> Iterator[str]:
    names, graph = declared_names(index), index.graph
    names["c"] = {file.split("/")[-2] for file in index.files if family_of(file) == "c" and "/" in file} - {
        "sys"
    }
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for number, file in enumerate(graph.files):
        if not (language := language_of(file)):
            continue
        family = family_of(file)
        count = counts["c/c++" if family == "c" else language.name]
        if graph.is_source[number] and not _EXAMPLES.search(file):
            is_alone, defines = not graph.degrees[number], bool(index.definitions(file))
            count.update(files=1, alone=+is_alone, defining=+defines, defining_alone=+(is_alone and defines))
            if list_misses and is_alone:
                click.echo(f"{file} has no edge", err=True)
        for statement, targets in index.linker.imports_of(file):
            if is_in_repository(statement, family, names[family]):
                count.update(imports=1, resolved=int(bool(targets)))
                if list_misses and not targets:
                    click.echo(f"{file}:{statement.line} {statement.module} {statement.name}", err=True)
    for name, count in counts.items():
        if count["files"] >= _FEWEST_FILES:
            shares = (("resolved", "imports"), ("alone", "files"), ("defining_alone", "defining"))
            resolved, alone, defining = (f"{count[a] / count[b]:.1%}" if count[b] else "-" for a, b in shares)
            yield f"{name} | {count['imports']:,} | {resolved} | {count['files']:,} | {alone} | {defining}"


@click.command(help=__doc__)
@click.option("--tasks", "task_files", multiple=True)
@click.option("--repos", type=Path, help='A TOML table from "owner/name" to a local clone.')
@click.option("--repo", "clones", type=Path, multiple=True, help="A further repository, taken as it is.")
@click.option("--misses", is_flag=True, help="List what is unresolved or alone on stderr.")
def main(task_files: tuple[str, ...], repos: Path | None, clones: tuple[Path, ...], misses: bool) -> None:
    repositories = Repositories.from_file(repos)
    tasks = [task for file in task_files for task in load_tasks(file)]
    first = {task.sources[0].repo: task.sources for task in reversed(tasks)}
    snapshots = {repo: open_sources(first[repo], repositories) for repo in sorted(first, key=str.lower)}
    for repo, snapshot in {**snapshots, **{str(clone): open_path(clone) for clone in clones}}.items():
        with Index(snapshot, cores=1) as index:
            for row in rows(index, misses):
                print(f"| {repo} | {row} |", flush=True)


if __name__ == "__main__":
    main()
