from pathlib import Path

import click

from searchbench.cli.options import FILE, json_option
from searchbench.cli.output import print_json, print_markdown, warn


@click.group("conversations")
def command() -> None:
    """List, replay and export what `ask` has saved."""


@command.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List the saved conversations, the latest last."""
    from searchbench.ask.store import conversation_ids, load_conversation
    from searchbench.core.errors import InputError
    from searchbench.reports.terminal import show, table

    headers, rows = ("id", "asked_at", "scope", "turns", "question"), []
    for name in conversation_ids():
        try:
            saved = load_conversation(name)
        except InputError as error:
            warn(str(error))
        else:
            rows.append(
                (name, saved.turns[-1].asked_at, saved.scope.name, len(saved.turns), saved.turns[0].question)
            )
    if as_json:
        print_json([dict(zip(headers, row, strict=True)) for row in rows])
    else:
        show([table(headers, ([" ".join(str(cell).split())[:80] for cell in row] for row in rows), "lllrl")])


@command.command()
@click.argument("name", metavar="ID")
@click.option("--steps", is_flag=True, help="Also print exactly what each tool showed.")
def replay(name: str, steps: bool) -> None:
    """Print a conversation again. ID may be `last`."""
    from searchbench.ask.store import load_conversation
    from searchbench.reports.conversation import conversation_markdown
    from searchbench.reports.replay import action
    from searchbench.reports.terminal import line, show

    saved = load_conversation(name)
    print_markdown(conversation_markdown(saved))
    for number, turn in enumerate(saved.turns if steps else (), 1):
        for step in (step for step in turn.trace.steps if step.tool):
            show(
                [line(), line(f"turn {number}, step {step.step}: {action(step)}", "bold"), line(step.output)]
            )


@command.command()
@click.argument("name", metavar="ID")
@click.option("--out", type=FILE, required=True, help="A new .html or .md file.")
def export(name: str, out: Path) -> None:
    """Write a conversation, with the files that its scripts wrote, as one file to share."""
    from searchbench.ask.store import load_conversation
    from searchbench.core.folders import write_atomically
    from searchbench.reports.conversation import conversation_html, conversation_markdown

    if out.suffix.lower() not in (".html", ".md") or out.exists():
        raise click.UsageError(f"--out must be a new .html or .md file, and {out} is not")
    saved = load_conversation(name)
    is_html = out.suffix.lower() == ".html"
    text = conversation_html(saved) if is_html else conversation_markdown(saved, with_files=True)
    write_atomically(out, text.encode())
    warn(f"Wrote {out}")
