"""Published reliability problems: each fails where its output is below zero.

They are all those of the otbenchmark collection (Baudin, Jebroun, Fekhari and Chabridon) with a
chance between 1e-7 and 1e-2 and fewer than 100 inputs. Most come from the problem repository of
Rozsas and Slobbe, whose numbers they keep. The chances are those that the collection gives.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

from jacobi_nb.core.arrays import Array
from jacobi_nb.simulators import Simulator, lognormal

N, Z = stats.norm, stats.norm()


@dataclass(frozen=True, eq=False)
class Problem:
    """A simulator, and the chance that it gives less than zero."""

    simulator: Simulator
    chance: float


def _problem(chance: float, margin: Callable[..., Any], *laws: Any) -> Problem:
    named = {f"x{j}": law for j, law in enumerate(laws or (Z, Z))}
    return Problem(Simulator(margin, named), chance)


def _shaft(strength: Array, width: Array, load: Array, span: Array, torque: Array) -> Any:
    return strength - 32 / (np.pi * width**3) * np.hypot(load * span / 4, torque)


def _rp38(a: Array, b: Array, c: Array, d: Array, e: Array, f: Array, g: Array) -> Any:
    above, below = d * d - 4 * e * f * g * g + d * (f + 4 * e + 2 * f * g), d + f + 2 * f * g
    return 155_900 - a * (b / c) ** 3 / 2 * above / (d * e * below)


def _rp91(a: Array, b: Array, c: Array, d: Array, e: Array) -> Any:
    linear = 0.847 + 0.96 * b + 0.986 * c - 0.216 * d
    curved = 0.077 * b * b + 0.11 * c * c + d * d / 54 - b * c - 0.106 * b * d - 0.11 * c * d
    stress = np.maximum(np.sqrt(c * c + d * d - c * d + 3 * e * e), np.abs(d))
    return np.minimum(linear + curved, 84_000 * a / stress - 1)


def _rp110(a: Array, b: Array) -> Any:
    return np.minimum(np.minimum(0.85 - a / 10, 4 - a), np.maximum(2.3 - b, 0.5 - b / 10))


def _four_branches(a: Array, b: Array) -> Any:
    return np.minimum(3 + (a - b) ** 2 / 10 - np.abs(a + b) / 2**0.5, 7 / 2**0.5 - np.abs(a - b))


_GUMBEL_SCALE = 350 * 6**0.5 / np.pi
DEVELOPMENT = {
    "RP8": _problem(
        7.90e-4,
        lambda *x: np.array([1, 2, 2, 1, -5, -5]) @ np.array(x),
        *[lognormal(120, 0.1)] * 4,
        *[lognormal(mean, 0.2) for mean in (50, 40)],
    ),
    "RP14": _problem(
        7.73e-4,
        _shaft,
        stats.uniform(70, 10),
        N(39, 0.1),
        stats.gumbel_r(1500 - np.euler_gamma * _GUMBEL_SCALE, _GUMBEL_SCALE),
        N(400, 0.1),
        N(250_000, 35_000),
    ),
    "RP24": _problem(
        2.86e-3, lambda a, b: 2.5 - 0.2357 * (a - b) + 0.00463 * (a + b - 20) ** 4, *[N(10, 3)] * 2
    ),
    "RP25": _problem(4.15e-5, lambda a, b: np.maximum(a * a - 8 * b + 16, 32 - 16 * a + b)),
    "RP31": _problem(3.23e-3, lambda a, b: 2 - b + 256 * a**4),
    "RP33": _problem(2.57e-3, lambda a, b, c: np.minimum(27**0.5 - a - b, 3) - c, Z, Z, Z),
    "RP38": _problem(
        8.1e-3, _rp38, *[N(mean, mean / 10) for mean in (350, 50.8, 3.81, 173, 9.38, 33.1, 0.036)]
    ),
    "RP54": _problem(9.98e-4, lambda *x: sum(x) - 8.951, *[stats.expon()] * 20),
    "RP77": _problem(
        2.87e-7, lambda a, b, c: np.where(c <= 5, a - c, c) - b, N(10, 0.5), Z, N(4, 1)
    ),
    "RP89": _problem(5.43e-3, lambda a, b: np.minimum(8 - a * a, 6 - a / 5) - b),
    "RP110": _problem(3.19e-5, _rp110),
    "RP111": _problem(7.65e-7, lambda a, b: 12.5 - np.abs(a * b)),
}
HELD_OUT = {
    "RP22": _problem(4.21e-3, lambda a, b: 2.5 - (a + b) / 2**0.5 + (a - b) ** 2 / 10),
    "RP28": _problem(1.45e-7, lambda a, b: a * b - 146.14, N(78_064, 11_710), N(0.0104, 0.00156)),
    "RP35": _problem(
        3.48e-3, lambda a, b: np.minimum(2 - b + np.exp(-a * a / 10) + (a / 5) ** 4, 4.5 - a * b)
    ),
    "RP75": _problem(9.82e-3, lambda a, b: 3 - a * b),
    "RP91": _problem(
        6.97e-4, _rp91, N(0.07433, 0.005), N(0.1, 0.01), N(13, 60), N(4751, 48), N(-684, 11)
    ),
    "RP107": _problem(2.87e-7, lambda *x: 5 * 10**0.5 - sum(x), *[Z] * 10),
    "four branches": _problem(2.22e-3, _four_branches),
}
