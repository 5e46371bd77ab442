from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from searchbench.cli.options import json_option, scope_options
from searchbench.cli.output import INTERRUPTED, print_json, print_markdown, warn


@click.command("ask")
@click.argument("question")
@scope_options
@click.option("--continue", "earlier", metavar="ID", help="Follow up a saved conversation, or `last`.")
@click.option("--model", "name", metavar="NAME", help="A model, in place of the one in ask.toml.")
@click.option("--api", type=click.Choice(["openai", "anthropic"]), help="The model's API.  [default: openai]")
@click.option("--base-url", metavar="URL", help="The model's server.")
@json_option
def command(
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
