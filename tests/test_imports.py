"""Imports run one way: from the estimators down to the mathematics, and back through the course."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import jacobi_nb

PACKAGE = Path(jacobi_nb.__file__).parent
SOURCES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts): path.read_text("utf-8")
    for path in PACKAGE.rglob("[a-z]*.py")
}
CHAPTERS = {
    module: int(found[1])
    for module, source in SOURCES.items()
    if (found := re.search(r"File to edit: [./]+nbs/(?:\w+/)?(\d+)_", source))
}
MATHEMATICS = set(
    "polynomials bases index_sets tensor least_squares stability designs risk rates sobolev "
    "shepard datasets simulators".split()
)
# What each part may import beside itself. The rights of those parts come with them.
BELOW = {
    "exceptions": [],
    "core": ["exceptions"],
    "mathematics": ["core"],
    "linalg": ["mathematics"],
    "bayes": ["linalg"],
    "inference": ["bayes"],
    "smooth": ["inference"],
    "chaos": ["inference"],
    "inputs": ["linalg"],
    "reporting": ["inference", "inputs"],
    "answers": ["reporting", "smooth"],
    "saving": ["answers"],
    "estimators": ["saving", "chaos"],
    "schema": ["estimators"],
    "plotting": ["estimators"],
    "plots": ["plotting"],
}


def part(module):
    return "mathematics" if module in MATHEMATICS else module.partition(".")[0]


def imported(module):
    """Each (module, name) that is taken from the package, inside functions too."""
    here = ["jacobi_nb", *module.split(".")]
    for node in ast.walk(ast.parse(SOURCES[module])):
        if isinstance(node, ast.ImportFrom):
            start = here[: -node.level] if node.level else []
            package, *path = start + (node.module.split(".") if node.module else [])
            for alias in node.names if package == "jacobi_nb" else []:
                whole = ".".join([*path, alias.name])
                yield whole if whole in SOURCES else ".".join(path), alias.name


IMPORTS = {module: list(imported(module)) for module in SOURCES}
GRAPH = {module: {other for other, _ in pairs} for module, pairs in IMPORTS.items()}


def reach(graph, start):
    """Everything that `start` leads to, directly or not."""
    found, waiting = set(), [start]
    while waiting:
        new = set(graph[waiting.pop()]) - found
        found |= new
        waiting += new
    return found


def test_there_is_no_cycle():
    order = list(TopologicalSorter(GRAPH).static_order())  # It raises an error at a cycle.
    assert order.index("polynomials") < order.index("estimators.regression")


def test_every_module_belongs_to_a_part():
    assert {part(module) for module in SOURCES} == set(BELOW)


@pytest.mark.parametrize("name", BELOW)
def test_a_part_imports_only_those_below_it(name):
    allowed = reach(BELOW, name) | {name}
    taken = [(a, b) for a in GRAPH if part(a) == name for b in GRAPH[a]]
    assert [(a, b) for a, b in taken if part(b) not in allowed] == []


def test_private_names_stay_in_their_module():
    taken = [(module, pair) for module, pairs in IMPORTS.items() for pair in pairs]
    assert [(module, pair) for module, pair in taken if pair[1].startswith("_")] == []


def test_chapters_know_nothing_of_tables():
    assert "inputs.tables" in reach(GRAPH, "estimators.regression") and "polynomials" in CHAPTERS
    assert [a for a in CHAPTERS if "inputs" in map(part, reach(GRAPH, a))] == []


def test_chapters_build_on_earlier_ones():
    ahead = [(a, b) for a in CHAPTERS for b in reach(GRAPH, a) if CHAPTERS.get(b, 0) > CHAPTERS[a]]
    assert ahead == []
