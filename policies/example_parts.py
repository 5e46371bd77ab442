"""A plug-in to copy. In a policy file: anchor = { use = "example_parts.py:QuotedText", shortest = 12 }"""

import re
from dataclasses import dataclass

from searchbench import Candidate, Index


@dataclass
class QuotedText:
    """Starts where the source holds a phrase that the issue quotes, such as an error message."""

    shortest: int = 12

    def propose(self, query: str, index: Index) -> list[Candidate]:
        phrases = [phrase for phrase in re.findall(r'"([^"\n]+)"', query) if len(phrase) >= self.shortest]
        return [
            Candidate(file, len(phrase), f"holds {phrase!r}", lines=(number, number))
            for file in index.files
            for number, line in enumerate(index.lines(file), 1)
            for phrase in phrases
            if phrase in line
        ]
