"""A conversation as Markdown or HTML, for the terminal or to share."""

import base64
import html
import re
from collections.abc import Iterator
from string import Template

from markdown_it import MarkdownIt

from searchbench.ask.store import Conversation, Exchange
from searchbench.core.escaping import fenced, printable
from searchbench.core.trace import Step
from searchbench.inputs.text import read_text
from searchbench.reports.assets import asset
from searchbench.reports.markdown import escaped
from searchbench.reports.replay import action
from searchbench.reports.safe_markdown import inert_markdown
from searchbench.reports.wording import count
from searchbench.tools.lookups.citations import CITATION

_DRAWING = "![](data:image/svg+xml;base64,"
_FILES_PER_STEP = 8


def turn_markdown(turn: Exchange) -> str:
    """The answer with its citations linked or flagged, then the sources, which come from the trace."""
    blocks = [_answer(turn) if not turn.error else f"No answer ({turn.trace.status}): {escaped(turn.error)}"]
    if steps := [step for step in turn.trace.steps if step.tool]:
        blocks += ["**Sources**", "\n".join(f"{n}. {_source(step)}" for n, step in enumerate(steps, 1))]
    if turn.files:
        blocks.append(f"Files written: {escaped(', '.join(turn.files))}")
    return printable("\n\n".join(blocks))


def _answer(turn: Exchange) -> str:
    by_text = {citation.text: citation for citation in turn.citations}

    def marked(match: re.Match[str]) -> str:
        if (citation := by_text.get(match[0])) is None:
            return match[0]
        code = f"`{match[0].strip('`')}`"
        is_linked = match.string[match.end() :].startswith("](")
        shown = f"[{code}]({citation.url})" if citation.url and not is_linked else code
        return shown if citation.status == "read" else f"{shown} **({citation.status})**"

    return inert_markdown(printable(turn.answer), lambda prose: CITATION.sub(marked, prose))


def _source(step: Step) -> str:
    opened = [f"{s.path}:{a}-{b}" for s in step.sightings if s.level == "opened" for a, b in s.lines]
    others = [seen.path for seen in step.sightings if seen.level != "opened"]
    found = ", ".join(others) if len(others) <= _FILES_PER_STEP else count(len(others), "file")
    results = [f"read {', '.join(opened)}"] * bool(opened) + [f"found {found}"] * bool(others)
    if step.tool == "script":
        return escaped(f"script. {step.output.rpartition(chr(10))[2]}")
    return escaped(f"{action(step)[:200]}: {'; '.join(results) or 'no file'}")


def conversation_markdown(conversation: Conversation, with_files: bool = False) -> str:
    return "\n\n".join(_blocks(conversation, with_files)) + "\n"


def _blocks(conversation: Conversation, with_files: bool) -> Iterator[str]:
    for turn in conversation.turns:
        yield f"## {escaped(turn.question)}"
        yield escaped(f"{conversation.scope.name}, {turn.asked_at[:10]}, {turn.model or 'no model'}")
        yield turn_markdown(turn)
        for name in turn.files if with_files else ():
            content = read_text(conversation.files_folder / name.rpartition("/")[2])
            yield f"### {escaped(name)}"
            drawing = f"{_DRAWING}{base64.b64encode(content.encode()).decode()})"
            yield drawing if name.endswith(".svg") else fenced(printable(content), name.rpartition(".")[2])


def conversation_html(conversation: Conversation) -> str:
    """One file that runs no script and fetches nothing. A Mermaid diagram is shown as its source."""
    renderer = MarkdownIt("commonmark", {"html": False}).enable("table")
    # The renderer refuses every SVG address, so that a model cannot link to one. A script's are checked.
    body = "".join(
        f'<p><img src="{block[4:-1]}" alt=""></p>' if block.startswith(_DRAWING) else renderer.render(block)
        for block in _blocks(conversation, with_files=True)
    )
    return Template(asset("conversation.html")).substitute(
        title=html.escape(printable(conversation.turns[0].question[:80])),
        styles=f"<style>{asset('palette.css')}{asset('conversation.css')}</style>",
        body=body,
    )
