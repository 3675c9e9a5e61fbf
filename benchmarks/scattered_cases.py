"""Functions and layouts of points, drawn at random from a seed, on which to try interpolants."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import qmc

from benchmarks import Array

SMOOTH = ("wave", "peak", "corner", "bumps", "ridges", "few columns")
ROUGH = ("kinks", "cone", "step", "rough field")
LAYOUTS = ("uniform", "halton", "grid", "normal", "clusters", "lines")
QUERIES = 2000


class Case(NamedTuple):
    function: str
    layout: str
    noise: float  # as a share of the function's standard deviation
    X: Array
    y: Array
    queries: Array
    truth: Array


def draw_function(kind: str, d: int, rng: np.random.Generator) -> Callable[[Array], Array]:
    """A function on the unit cube. The wave, peak, corner and kinks are families of Genz's."""
    a, centre = rng.uniform(0.4, 1.6, d) / np.sqrt(d), rng.uniform(0.2, 0.8, d)
    a *= rng.uniform(0.7, 1.5)
    centres, widths = rng.random((5, d)), rng.uniform(0.1, 0.3, 5) * np.sqrt(d)
    heights, turn = rng.normal(size=5), rng.normal(size=(d, 5)) / np.sqrt(d)
    i, j, k = rng.permutation(max(d, 3))[:3] % d
    # Frequencies with Student's law give a Matérn field, here of smoothness 3/2.
    frequencies = 3 * rng.normal(size=(d, 300)) / np.sqrt(rng.chisquare(3, 300) / 3)
    phases = rng.uniform(0, 2 * np.pi, 300)
    functions: dict[str, Callable[[Array], Array]] = {
        "wave": lambda x: np.cos(phases[0] + 8 * x @ a),
        "peak": lambda x: np.prod(1 / (1 + (4 * a * (x - centre)) ** 2), axis=1),
        "corner": lambda x: (1 + x @ a / np.sqrt(d)) ** -(d + 1.0),
        "bumps": lambda x: np.exp(-((cdist(x, centres) / widths) ** 2)) @ heights,
        "ridges": lambda x: np.tanh(4 * (x - centre) @ turn) @ heights,
        "few columns": lambda x: np.sin(4 * x[:, i] * x[:, j]) + heights[0] * x[:, k] ** 2,
        "kinks": lambda x: np.exp(-np.abs(x - centre) @ (3 * a)),
        "cone": lambda x: np.linalg.norm(a * (x - centre), axis=1),
        "step": lambda x: np.sin(3 * x @ a) + ((x - centre) @ turn[:, 0] > 0),
        "rough field": lambda x: np.cos(x @ frequencies + phases).sum(axis=1),
    }
    return functions[kind]


def draw_points(layout: str, n: int, d: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """About n nodes, and the queries: uniform, or from the nodes' law if that is uneven."""
    queries, total = rng.random((QUERIES, d)), n + QUERIES
    if layout == "uniform":
        return rng.random((n, d)), queries
    if layout == "halton":
        return qmc.Halton(d, seed=rng).random(n), queries
    if layout == "grid":
        side = max(3, int(n ** (1 / d)))
        return np.indices([side] * d).reshape(d, -1).T / (side - 1), queries
    if layout == "lines":  # Tracks along the first column, five times as dense along as across.
        tracks = max(4, round((n ** (1 / d) / 5 ** (1 / d)) ** (d - 1)))
        across = qmc.LatinHypercube(d - 1, seed=rng).random(tracks)[np.arange(n) % tracks]
        wobble = rng.choice([0, 1e-4, 3e-3]) * rng.normal(size=across.shape)
        return np.column_stack([rng.random(n), across + wobble]), queries
    points = rng.normal(size=(total, d))
    if layout == "clusters":
        which = rng.integers(8, size=total)
        points = rng.random((8, d))[which] + rng.uniform(0.02, 0.2, (8, 1))[which] * points
    points = (points - points.min(axis=0)) / np.ptp(points, axis=0)
    return points[:n], points[n:]


def draw_case(seed: int) -> Case:
    """From 100 to 5,000 points in 2 to 6 columns. Every fifth seed adds noise to the values."""
    rng = np.random.default_rng([24, seed])
    d, n = int(rng.integers(2, 7)), round(100 * 50 ** rng.random())
    kind, layout = str(rng.choice(SMOOTH + ROUGH)), str(rng.choice(LAYOUTS))
    f, (X, queries) = draw_function(kind, d, rng), draw_points(layout, n, d, rng)
    noise = float(10 ** rng.uniform(-3, 0)) if seed % 5 == 4 else 0.0
    y = f(X) + noise * f(X).std() * rng.normal(size=len(X))
    return Case(kind, layout, noise, X, y, queries, f(queries))


TROUBLES = ("noise", "close pairs", "dense lines")


def draw_trouble(kind: str, seed: int) -> Case:
    """A smooth function of two columns, with one of the `TROUBLES` that `draw_case` makes rare."""
    rng = np.random.default_rng([25, seed])
    f, n = draw_function("bumps", 2, rng), 1000 if kind == "noise" else 10_000
    X, queries, errors = rng.random((n, 2)), rng.random((QUERIES, 2)), np.zeros(n)
    if kind == "noise":
        errors = 0.03 * rng.normal(size=n)
    elif kind == "close pairs":  # Three nodes are measured again nearby, and differ by 1%.
        X[:3], errors[:3] = X[3:6] + 10 ** rng.uniform(-6, -4, (3, 2)), 0.01
    else:
        X[:, 1] = np.arange(n) % 10 / 9 + 1e-4 * rng.normal(size=n)
    return Case("bumps", kind, errors.std(), X, f(X) + errors * f(X).std(), queries, f(queries))
