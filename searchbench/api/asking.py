"""Answers a question about a codebase, and runs a search script."""

from collections.abc import Callable
from pathlib import Path

from searchbench.ask.answering import answer
from searchbench.ask.scopes import ScopeChoice
from searchbench.ask.setup import ModelChoice, read_answerer, read_setup
from searchbench.ask.store import Conversation, load_conversation
from searchbench.core.errors import InputError, SearchBenchError
from searchbench.index.index import Index
from searchbench.inputs.settings import Positive, Table
from searchbench.inputs.text import read_text
from searchbench.reports.replay import action
from searchbench.tools.scripts.evaluation import Evaluation, ScriptLimits, evaluate
from searchbench.tools.tool import ToolError

_OUTPUT_BYTES = 16 << 20


def ask(
    question: str, where: ScopeChoice, model: ModelChoice, earlier: str | None, tell: Callable[[str], None]
) -> Conversation:
    """Answer as the last turn of a new conversation, or of the `earlier` one. `tell` gets each search."""
    setup = read_setup(where.config, model)
    conversation = load_conversation(earlier) if earlier else Conversation(where.resolve(setup))
    if (where.scope or where.repo or where.rev) and where.resolve(setup) != conversation.scope:
        raise InputError("a follow-up keeps its conversation's scope. Cite it as @ID in a new question.")
    answerer = read_answerer(setup)
    tell(f"Searching {conversation.scope.name} ...")
    answer(question, conversation, answerer, lambda step: tell(f"  {action(step)[:100]}"))
    return conversation


def run_script(file: Path, where: ScopeChoice, out: Path | None, timeout: float) -> Evaluation:
    """Run a search script in the sandbox. It may write files only in `out`."""
    seconds = Table({"--timeout": timeout}).value("--timeout", Positive)
    code = read_text(file)
    with Index(where.resolve(read_setup(where.config, ModelChoice())).open()) as index:
        try:
            return evaluate(code, index, ScriptLimits(seconds=seconds, output_bytes=_OUTPUT_BYTES), out)
        except ToolError as error:
            raise SearchBenchError(f"{file}: {error}") from error
