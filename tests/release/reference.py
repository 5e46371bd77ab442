"""Writes docs/reference.md from the code. Run it with: make reference"""

import inspect
import sys
from pathlib import Path

import click

from searchbench.cli.main import main
from searchbench.core.folders import shipped_files
from searchbench.inputs.plugins import Part
from searchbench.inputs.settings import read_table
from searchbench.policy.spec import ANCHORS, LOOKAHEADS, STOPPING_RULES
from searchbench.scoring.metrics.catalogue import METRICS, find_metric


def commands(group=main, prefix="searchbench"):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from commands(command, f"{prefix} {name}")
        else:
            yield f"{prefix} {name}", command


def cell(text):
    return " ".join(str(text).split()).replace("|", "\\|")


def table(headers, rows):
    lines = [headers, ["---"] * len(headers), *rows]
    return "\n".join(f"| {' | '.join(map(cell, line))} |" for line in lines)


def command_sections():
    """An option that several commands share, to the letter, is described once."""
    options = {
        name: [
            p.get_help_record(click.Context(command)) for p in command.params if isinstance(p, click.Option)
        ]
        for name, command in commands()
    }
    everything = [record for records in options.values() for record in records]
    shared = [
        record
        for record in dict.fromkeys(everything)
        if everything.count(record) > 2 and record[0] != "--json"
    ]
    for name, command in commands():
        usage = " ".join(command.collect_usage_pieces(click.Context(command))[1:])
        yield f"### {name} {usage}".rstrip()
        yield inspect.cleandoc(command.help).replace("\b\n", "")
        if own := [(f"`{flag}`", text) for flag, text in options[name] if (flag, text) not in shared]:
            yield table(["Option", "Meaning"], own)
        if common := [f"`{flag.split()[0]}`" for flag, text in options[name] if (flag, text) in shared]:
            yield f"Shared options: {', '.join(common)}."
    yield "### Shared options"
    yield table(["Option", "Meaning"], [(f"`{flag}`", text) for flag, text in shared])


def shown(default):
    """Booleans as a policy file spells them. Other values keep their case."""
    return str(default).lower() if isinstance(default, bool) else str(default)


def part_rows(registry):
    for name, target in registry.items():
        factory = Part(name, target).factory()
        arguments = [
            f"`{p.name}`" if p.default in (p.empty, None) else f"`{p.name} = {shown(p.default)}`"
            for p in inspect.signature(factory).parameters.values()
        ]
        yield f"`{name}`", ", ".join(arguments), inspect.getdoc(factory)


def shipped_rows(kind):
    return [
        (f"`{name}`", read_table(path).values["description"])
        for name, path in shipped_files(kind, ".toml").items()
    ]


def reference():
    metrics = [(f"`{name.replace('@5', '@k')}`", find_metric(name).definition) for name in METRICS]
    sections = [
        "# Reference",
        "Generated from the code by `make reference`. "
        "The terms are defined in [Rounds](rounds.md#what-is-measured).",
        "## Metrics",
        "`function_` before a ranking metric, as in `function_acc@10`, ranks functions in place of files.",
        table(["Metric", "Definition"], metrics),
        "## Scorers",
        table(["Name", "Purpose"], shipped_rows("scorers")),
        "## Policies",
        table(["Name", "Purpose"], shipped_rows("policies")),
    ]
    for title, registry in (
        ("Anchors", ANCHORS),
        ("Lookahead", LOOKAHEADS),
        ("Stopping rules", STOPPING_RULES),
    ):
        sections += [f"### {title}", table(["Name", "Arguments", "What it does"], part_rows(registry))]
    return "\n\n".join([*sections, "## Commands", *command_sections()]) + "\n"


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(reference(), encoding="utf-8")
