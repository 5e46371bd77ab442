"""What users' programs and stored files rely on. A line may be added to promised.txt, but never removed."""

import inspect
import re
from dataclasses import fields, is_dataclass

import click
import pytest
from release.reference import commands, reference

import searchbench
from searchbench.core.folders import shipped_files
from searchbench.inputs.plugins import Part
from searchbench.policy.spec import ANCHORS, LOOKAHEADS, STOPPING_RULES
from searchbench.scoring.metrics.catalogue import METRICS

from support import PROJECT, cli

SAMPLE = PROJECT / "artifacts" / "sample"


def parameters(name, function):
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        place = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else position
        need = "required" if parameter.default is parameter.empty else "optional"
        yield f"{name}({parameter.name}) {place} {need}"


def surface():
    for name in searchbench.__all__:
        yield f"python {name}"
        value = getattr(searchbench, name)
        if inspect.isfunction(value) or is_dataclass(value):
            yield from parameters(f"python {name}", value)
        if inspect.isclass(value):
            members = {
                *vars(value),
                *(field.name for field in (fields(value) if is_dataclass(value) else ())),
            }
            yield from (f"python {name}.{member}" for member in members if not member.startswith("_"))
    for name, command in commands():
        yield name
        for parameter in command.params:
            words = parameter.opts if isinstance(parameter, click.Option) else [parameter.name.upper()]
            yield from (f"{name} {word}" for word in words)
    for role, registry in (("anchor", ANCHORS), ("lookahead", LOOKAHEADS), ("stopping", STOPPING_RULES)):
        for name, target in registry.items():
            yield f"{role} {name}"
            yield from (
                f"{role} {name} {each}" for each in inspect.signature(Part(name, target).factory()).parameters
            )
    yield from (f"{kind} {name}" for kind in ("policies", "scorers") for name in shipped_files(kind, ".toml"))
    yield from (f"metric {name}" for name in METRICS)


def test_the_public_surface_is_the_promised_one():
    promised, actual = set((PROJECT / "tests/release/promised.txt").read_text().splitlines()), set(surface())
    assert promised - actual == set(), "these promises are broken"
    assert actual - promised == set(), "add these to promised.txt if they are meant to last"


def test_the_reference_is_up_to_date():
    assert (PROJECT / "docs/reference.md").read_text(encoding="utf-8") == reference(), "run: make reference"


@pytest.mark.parametrize("bundle", [SAMPLE])
def test_a_stored_bundle_opens_whole(bundle):
    opened = searchbench.open_bundle(bundle)
    assert searchbench.verify_bundle(bundle).problems == []
    assert sum(len(opened.traces(name)) for name in opened.tasks) == len(opened.runs) == 40
    assert "gold  " in cli("replay", bundle, opened.runs[0]["instance_id"]).stdout


def test_links_in_the_docs_lead_somewhere():
    for page in (PROJECT / "README.md", *PROJECT.glob("docs/**/*.md")):
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
        for target, _, anchor in (
            link.partition("#") for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose)
        ):
            file = page.parent / target if target else page
            assert file.exists(), f"{page.name} links to {target}"
            if anchor:
                headings = re.findall(r"^#+ (.+)", file.read_text(encoding="utf-8"), flags=re.MULTILINE)
                slugs = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
                assert anchor in slugs, f"{page.name} links to {target}#{anchor}"
