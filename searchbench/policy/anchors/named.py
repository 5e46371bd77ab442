"""Files that the issue names: paths, dotted modules and traceback frames."""

import re
from collections import defaultdict
from dataclasses import dataclass

from searchbench.index.index import Index
from searchbench.policy.parts import Candidate

_PATH = re.compile(
    r"(?<![\w./\\-])([\w./\\-]{1,300}\.[A-Za-z]\w{0,40})(?:\", line (\d{1,7})|(?::|#L)(\d{1,7}))?"
)
_MOST_NAMESAKES = 3


@dataclass(frozen=True)
class NamedAnchor:
    """Later traceback frames count for more, each earlier one by `decay` less."""

    decay: float = 0.85

    def propose(self, query: str, index: Index) -> list[Candidate]:
        by_ending = _files_by_ending(index)
        candidates: dict[str, Candidate] = {}
        frame_weight = 1.0
        for mention, frame_line, line in reversed(_PATH.findall(query)):
            files = _files_meant(mention, by_ending)
            for file in files:
                score = (frame_weight if frame_line else 0.9) / len(files)
                inside = index.facts[file].definition_at(int(frame_line or line or 0))
                reason = f"in the traceback, line {frame_line}" if frame_line else f"named as {mention}"
                if file not in candidates or candidates[file].score < score:
                    candidates[file] = Candidate(file, score, reason, inside.name if inside else None)
            if files and frame_line:
                frame_weight *= self.decay
        return list(candidates.values())


def _files_by_ending(index: Index) -> dict[str, list[str]]:
    by_ending = defaultdict(list)
    for file, is_source in zip(index.files, index.graph.is_source, strict=True):
        if is_source:
            parts = index.snapshot.files[file].path.split("/")
            for start in range(len(parts)):
                by_ending["/".join(parts[start:])].append(file)
    return by_ending


def _files_meant(mention: str, by_ending: dict[str, list[str]]) -> list[str]:
    parts = re.split(r"[/\\]+", mention)
    # A base name alone, cut from a longer path, is more often another project's file than ours.
    endings = ["/".join(parts[start:]) for start in range(max(len(parts) - 1, 1))]
    if len(parts) == 1:
        names = mention.split(".")
        stems = ["/".join(names[:end]) for end in range(len(names), 1, -1)]
        endings += [stem + suffix for stem in stems for suffix in (".py", "/__init__.py", ".java", ".kt")]
    files = next((by_ending[ending] for ending in endings if ending in by_ending), [])
    return files if len(files) <= _MOST_NAMESAKES else []
