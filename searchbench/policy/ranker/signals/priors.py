"""Signals that ignore the issue: what kind of file this is."""

import re

import numpy as np

from searchbench.policy.ranker.signals.case import Case

# Inside a package, tools/ or contrib/ is usually part of the product.
_ASIDE = re.compile(
    r"(^|/)(examples?|samples?|demos?|tutorials?|\w*bench(es|marks?)?|_?vendor(ed)?|third[-_]?party|\.\w+)/"
    r"|^(scripts?|tools?|contrib|extern(al)?|deps|dist|build)/|\.min\.|^setup\.py$"
)
_DECLARATIONS = re.compile(r"\.(pyi|d\.ts|h)$")


def add_priors(case: Case) -> None:
    files = case.index.files
    length = case.sum_by_file(case.index.text.passages.lengths) * case.catalogue.eligible
    _, suffix = np.unique([file.rpartition(".")[2] for file in files], return_inverse=True)
    case.add("is.long", np.log1p(length))
    case.add("is.many-definitions", np.log(np.diff(case.offsets)))
    case.add("is.parsed", case.index.graph.is_source.astype(float))
    case.add("is.main-language", np.bincount(suffix, np.sqrt(length))[suffix] / (np.sqrt(length).sum() or 1))
    for name, pattern in (("is.aside", _ASIDE), ("is.declarations", _DECLARATIONS)):
        matches = np.zeros(len(files))
        matches[[number for number in case.catalogue.modules if pattern.search(files[number])]] = 1
        case.add(name, matches)
