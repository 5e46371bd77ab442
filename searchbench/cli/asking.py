"""Commands for questions about a codebase: ask, conversations and script."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from searchbench.cli.options import FILE, FOLDER, json_option, scope_options
from searchbench.cli.output import INTERRUPTED, print_json, print_markdown, warn

_OUTPUT_BYTES = 16 << 20


@click.command("ask")
@click.argument("question")
@scope_options
@click.option("--continue", "earlier", metavar="ID", help="Follow up a saved conversation, or `last`.")
@click.option("--model", "name", metavar="NAME", help="A model, in place of the one in ask.toml.")
@click.option("--api", type=click.Choice(["openai", "anthropic"]), help="The model's API.  [default: openai]")
@click.option("--base-url", metavar="URL", help="The model's server.")
@json_option
def ask(
    question: str,
    repo: Path | None,
    rev: str | None,
    scope: str | None,
    config: Path | None,
    earlier: str | None,
    as_json: bool,
    **model: Any,
) -> None:
    """Answer a question about a codebase, with its sources."""
    from searchbench.ask import answering
    from searchbench.ask.scopes import choose_scope
    from searchbench.ask.setup import read_answerer, read_setup
    from searchbench.ask.store import Conversation, load_conversation
    from searchbench.core.errors import SearchBenchError
    from searchbench.reports.conversation import turn_markdown
    from searchbench.reports.replay import action

    setup = read_setup(config, model)
    conversation = (
        load_conversation(earlier) if earlier else Conversation(choose_scope(setup, scope, repo, rev))
    )
    if earlier and (scope or repo or rev) and choose_scope(setup, scope, repo, rev) != conversation.scope:
        raise click.UsageError(
            "a follow-up keeps its conversation's scope. Cite it as @ID in a new question."
        )
    answerer = read_answerer(setup)
    warn(f"Searching {conversation.scope.name} ...")
    turn = answering.answer(question, conversation, answerer, lambda step: warn(f"  {action(step)[:100]}"))
    if as_json:
        steps = [step for step in turn.trace.steps if step.tool]
        print_json(
            {
                "conversation": conversation.id,
                "status": turn.trace.status,
                "answer": turn.answer,
                "model": turn.model,
                "citations": turn.citations,
                "sources": [{"tool": s.tool, "input": s.input, "sightings": s.sightings} for s in steps],
                "files": [str(conversation.files_folder / name) for name in turn.files],
                "usage": asdict(turn.trace.usage),
            }
        )
    else:
        print_markdown(turn_markdown(turn))
    if turn.error == answering.INTERRUPTED:
        warn(f"Interrupted. Its searches are saved as {conversation.id}.")
        raise click.exceptions.Exit(INTERRUPTED)
    if turn.error:
        raise SearchBenchError(f"{turn.error} (saved as {conversation.id})")
    if turn.files:
        warn(f"The files are in {conversation.files_folder}")
    warn(f'Follow up: searchbench ask "..." --continue {conversation.id}')


@click.group("conversations")
def conversations() -> None:
    """List, replay and export what `ask` has saved."""


@conversations.command("list")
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


@conversations.command()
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


@conversations.command()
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


@click.command("script")
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@scope_options
@click.option("--out", type=FOLDER, help="Where the script may write files.  [default: nowhere]")
@click.option(
    "--timeout",
    type=float,
    default=30.0,
    metavar="SECONDS",
    help="Searches included.  [default: 30]",
)
def script(
    file: Path,
    repo: Path | None,
    rev: str | None,
    scope: str | None,
    config: Path | None,
    out: Path | None,
    timeout: float,
) -> None:
    """Run a search script in the sandbox, and print its last expression as JSON."""
    from searchbench.ask.scopes import choose_scope
    from searchbench.ask.setup import read_setup
    from searchbench.core.errors import SearchBenchError
    from searchbench.index.index import Index
    from searchbench.inputs.settings import Table
    from searchbench.inputs.text import read_text
    from searchbench.tools.scripts.evaluation import ScriptLimits, evaluate
    from searchbench.tools.sets.evaluator import sources_line
    from searchbench.tools.tool import ToolError

    seconds = Table({"--timeout": timeout}).positive("--timeout", float, timeout)
    code = read_text(file)
    with Index(choose_scope(read_setup(config), scope, repo, rev).open()) as index:
        try:
            result = evaluate(code, index, ScriptLimits(seconds=seconds, output_bytes=_OUTPUT_BYTES), out)
        except ToolError as error:
            raise SearchBenchError(f"{file}: {error}") from error
    click.echo(result.value)
    warn(sources_line(result))
