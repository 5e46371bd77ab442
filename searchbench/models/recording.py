"""A model's replies as notes of a trace, and a model that gives them again."""

from collections.abc import Sequence
from dataclasses import replace

from searchbench.core.errors import RunFailure
from searchbench.core.trace import Note, Trace
from searchbench.models.messages import Message, Reply
from searchbench.tools.tool import Tool


def reply_note(turn: int, reply: Reply) -> Note:
    message = replace(reply.message, native=None).to_json()
    return Note("reply", {"step": turn, "message": message, "refused": reply.refused})


def recorded_replies(trace: Trace) -> tuple[Reply, ...]:
    usages = {step.step: step.usage for step in trace.steps if step.usage}
    return tuple(
        Reply(Message.from_json(note["message"]), usages.get(note["step"]), note["refused"])
        for note in trace.notes("reply")
    )


class RecordedModel:
    def __init__(self, replies: Sequence[Reply]) -> None:
        self._replies = iter(replies)

    def reply(
        self, preamble: str, messages: Sequence[Message], tools: Sequence[Tool], may_call: bool
    ) -> Reply:
        if reply := next(self._replies, None):
            return reply
        raise RunFailure("model-error", "the recording has no more replies")
