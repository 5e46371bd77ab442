import numpy as np
import pytest

from searchbench.core.errors import InfrastructureError
from searchbench.policy.ranker.parts import RankerAnchor
from searchbench.policy.ranker.second_opinion import HashedEmbeddingAnchor, OnnxAnchor

from support import index_of, write_files

FILES = {"a.py": "def run():\n    return tree\n", "b.py": "def run():\n    return automobile\n"}
VOCABULARY = {"?": 0, "car": 1, "automobile": 2, "tree": 3}


def message(*fields):
    """Protocol buffers, so that the tests need no model and no onnx package. Fields are (number, value)."""

    def varint(number):
        return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)

    encoded = b""
    for number, value in fields:
        value = value.encode() if isinstance(value, str) else value
        is_number = isinstance(value, int)
        encoded += varint(number << 3 | (0 if is_number else 2))
        encoded += varint(value) if is_number else varint(len(value)) + value
    return encoded


def write_model(folder, rows, is_reranker):
    """A model that looks up a row for each token. A reranker sums them."""
    tokenizers = pytest.importorskip("tokenizers")
    pytest.importorskip("onnxruntime")

    def value(name, kind, *shape):
        dimensions = [(1, message((1 if isinstance(size, int) else 2, size))) for size in shape]
        return message((1, name), (2, message((1, message((1, kind), (2, message(*dimensions)))))))

    def constant(name, kind, array):
        return message(*((1, size) for size in array.shape), (2, kind), (8, name), (9, array.tobytes()))

    graph = [
        (1, message((1, "rows"), (1, "input_ids"), (2, "vectors"), (4, "Gather"))),
        (5, constant("rows", 1, np.array(rows, "<f4"))),
        (11, value("input_ids", 7, "batch", "tokens")),
    ]
    if is_reranker:
        flat = message((1, "keepdims"), (3, 0), (20, 2))
        graph += [
            (1, message((1, "vectors"), (1, "axes"), (2, "logits"), (4, "ReduceSum"), (5, flat))),
            (5, constant("axes", 7, np.array([1], "<i8"))),
        ]
    output = value("logits", 1, "batch", 1) if is_reranker else value("vectors", 1, "batch", "tokens", 2)
    model = message((1, 8), (7, message(*graph, (2, "test"), (12, output))), (8, message((2, 13))))
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(VOCABULARY, unk_token="?"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    return write_files(folder, {"onnx/model.onnx": model, "tokenizer.json": tokenizer.to_str()})


def chances(anchor, issue="run the car"):
    return {candidate.path: candidate.probability for candidate in anchor.propose(issue, index_of(FILES))}


@pytest.mark.parametrize(
    ("rows", "is_reranker"), [([[0, 0], [1, 0], [1, 0], [0, 1]], False), ([[0], [0], [1], [-1]], True)]
)
def test_a_model_that_knows_a_synonym_breaks_a_tie(tmp_path, rows, is_reranker):
    assert chances(RankerAnchor()) == {"a.py": 0.5, "b.py": 0.5}
    after = chances(OnnxAnchor(folder=write_model(tmp_path / "model", rows, is_reranker), strength=1))
    assert after == pytest.approx({"a.py": 0.119, "b.py": 0.881}, abs=0.001)


def test_the_control_knows_words_but_no_synonyms():
    assert chances(HashedEmbeddingAnchor()) == pytest.approx({"a.py": 0.5, "b.py": 0.5})
    assert (
        chances(HashedEmbeddingAnchor(), "run automobile")["b.py"]
        > chances(RankerAnchor(), "run automobile")["b.py"]
    )


def test_a_missing_or_damaged_model_is_named(tmp_path):
    with pytest.raises(InfrastructureError, match="no model file at"):
        OnnxAnchor(folder=tmp_path)
    folder = write_files(write_model(tmp_path / "model", [[0, 0]] * 4, False), {"onnx/model.onnx": "junk"})
    with pytest.raises(InfrastructureError, match=r"model\.onnx cannot be loaded"):
        OnnxAnchor(folder=folder)
