"""Turns a prediction into a trace with only an answer."""

from searchbench.core.answers import narrower_than_files
from searchbench.core.paths import FileNames
from searchbench.core.trace import Answer, Location, Trace
from searchbench.importers.predictions.reading import Prediction

NO_PREDICTION = "no prediction"


def trace_of(
    prediction: Prediction | None, names: FileNames, instance_id: str, system: str, repeat: int
) -> Trace:
    """Make a run's trace. A task with no prediction is a failed run, and so a miss."""
    if prediction is None:
        return Trace(instance_id, system, repeat, (Answer(()),), "invalid-answer", NO_PREDICTION)
    answer = _answer(prediction, names)
    return Trace(instance_id, system, repeat, (answer,), prediction.status, prediction.named.failure)


def _answer(prediction: Prediction, names: FileNames) -> Answer:
    named = prediction.named
    read = Location if named.are_documents and not names.repos else names.location
    files = [place for text in named.files if (place := read(text)).path]
    places = narrower_than_files([*map(read, named.places), *files])
    return Answer(tuple(place.path for place in files), prediction.committed, places, prediction.confidence)
