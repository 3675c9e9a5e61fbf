"""The questions that the calibration study puts to a fitted model, and their true answers.

To add one, decorate a function of `(model, study)` with `@question(name)`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.polynomial.hermite_e import hermegauss
from numpy.random import default_rng

from benchmarks import Array
from benchmarks.calibration_studies import Study

LEVEL = 0.95


class Reading(NamedTuple):
    """The share of limits that `covered` their truth; for one estimate, also the rest."""

    covered: float
    truth: float = np.nan
    estimate: float = np.nan
    low: float = np.nan
    high: float = np.nan


class Sum(NamedTuple):
    """A weighted sum of the linear predictor at some rows, which mgcv can estimate too."""

    rows: pd.DataFrame
    weights: Array

    def truth(self, study: Study) -> float:
        return float(self.weights @ study.signal(self.rows))


Question = Callable[[Any, Study], Reading]
QUESTIONS: dict[str, Question] = {}
SUMS: dict[str, Callable[[Study], Sum]] = {}


def question(name: str, total: Callable[[Study], Sum] | None = None) -> Callable[[Any], Any]:
    """Register a question. If its answer is a `total` of the linear predictor, mgcv is asked."""

    def register(ask: Question) -> Question:
        QUESTIONS[name] = ask
        if total:
            SUMS[name] = total
        return ask

    return register


def read(table: pd.DataFrame, truth: float) -> Reading:
    """The reading of a frame's one row, whose first column is the estimate."""
    [(estimate, low, high)] = table[[table.columns[0], "low", "high"]].to_numpy()
    return Reading(float(low <= truth <= high), truth, estimate, low, high)


def _holds_all(table: pd.DataFrame, truths: Any) -> Reading:
    return Reading(float(np.all((table["low"] <= truths) & (truths <= table["high"]))))


def _shares(study: Study) -> Array:
    weights = np.ones(len(study.X)) if study.weights is None else study.weights
    return np.asarray(weights / weights.sum())


def _difference(study: Study, one: dict[str, Any], other: dict[str, Any]) -> Sum:
    """The average with some columns set to `one` value, less that at the `other`."""
    rows = pd.concat([study.complete.assign(**one), study.complete.assign(**other)])
    return Sum(rows, np.r_[_shares(study), -_shares(study)])


def _some_value(study: Study, column: str) -> Any:
    """The value in a row drawn at random."""
    return study.complete[column].iloc[default_rng(study.seed).integers(len(study.X))]


def _contrast(study: Study, **others: Any) -> Sum:
    return _difference(study, *({"t": value} | others for value in study.values))


@question("contrast", _contrast)
def contrast(model: Any, study: Study) -> Reading:
    return read(model.contrast("t", *study.values, scale="link"), _contrast(study).truth(study))


@question("contrast of means")
def contrast_of_means(model: Any, study: Study) -> Reading:
    """A difference of means, rates or probabilities, over the population of groups."""
    (rows, weights), (nodes, shares) = _contrast(study), hermegauss(15)
    eta = study.signal(rows)[:, None] + np.sqrt(study.group_variance(rows))[:, None] * nodes
    truth = weights @ study.response.mean(eta) @ shares / shares.sum()
    exposure = study.options.get("exposure")
    if exposure:  # The contrast is of counts, at the rows' own exposures.
        truth = weights * rows[exposure].values @ study.response.mean(eta) @ shares / shares.sum()
    return read(model.contrast("t", *study.values), float(truth))


def _contrast_by(study: Study) -> Sum:
    return _contrast(study, a=_some_value(study, "a"))


@question("contrast by", _contrast_by)
def contrast_by(model: Any, study: Study) -> Reading:
    at = [_some_value(study, "a")]
    table = model.contrast("t", *study.values, by="a", values=at, scale="link")
    return read(table, _contrast_by(study).truth(study))


@question("contrast band")
def contrast_band(model: Any, study: Study) -> Reading:
    table = model.contrast("t", *study.values, by="a", scale="link", kind="simultaneous")
    at_zero, at_one = (_contrast(study, a=a).truth(study) for a in (0.0, 1.0))
    return _holds_all(table, at_zero + (at_one - at_zero) * table.index.to_numpy())


def _versus(study: Study) -> Sum:
    high, low = (_contrast(study, a=a) for a in (1.0, -1.0))
    return Sum(pd.concat([high.rows, low.rows]), np.r_[high.weights, -low.weights])


@question("versus", _versus)
def versus(model: Any, study: Study) -> Reading:
    """A difference in differences."""
    table = model.contrast("t", *study.values, by="a", values=[1.0], versus=-1.0, scale="link")
    return read(table, _versus(study).truth(study))


@question("pairs")
def pairs(model: Any, study: Study) -> Reading:
    """Whether no adjusted p-value finds a difference among four levels that have none."""
    return Reading(float(model.contrast("t", scale="link")["p_value"].min() > 1 - LEVEL))


def _curve(study: Study, values: Any) -> Array:
    """The mean of the linear predictor at each value of t. It is linear in a, the only partner."""
    row = study.complete.iloc[np.zeros(len(values), int)]
    return study.signal(row.assign(t=np.asarray(values), a=_shares(study) @ study.complete["a"]))


def _effect(study: Study) -> Sum:
    """The effect at one value, measured from its mean over the rows."""
    rows = study.complete.assign(a=_shares(study) @ study.complete["a"])
    both = pd.concat([rows.assign(t=_some_value(study, "t")), rows])
    return Sum(both, np.r_[_shares(study), -_shares(study)])


@question("effect", _effect)
def effect(model: Any, study: Study) -> Reading:
    return read(model.effect("t", [_some_value(study, "t")]), _effect(study).truth(study))


@question("effect band")
def effect_band(model: Any, study: Study) -> Reading:
    table = model.effect("t", kind="simultaneous")
    centre = _shares(study) @ _curve(study, study.complete["t"])
    return _holds_all(table, _curve(study, table.index) - centre)


def _slopes(study: Study, values: Any) -> Array:
    values = np.asarray(values)
    return (_curve(study, values + 1e-5) - _curve(study, values - 1e-5)) / 2e-5


@question("slope")
def slope(model: Any, study: Study) -> Reading:
    at = [_some_value(study, "t")]
    return read(model.slope("t", at), _slopes(study, at).item())


@question("slope band")
def slope_band(model: Any, study: Study) -> Reading:
    table = model.slope("t", kind="simultaneous")
    return _holds_all(table, _slopes(study, table.index))


@question("p-value")
def p_value(model: Any, study: Study) -> Reading:
    """Whether `summary` keeps the true hypothesis that the treatment has no effect."""
    return Reading(float(model.summary().columns["p_value"]["t"] > 1 - LEVEL))


@question("mean")
def mean(model: Any, study: Study) -> Reading:
    """Confidence limits for the mean at the training rows."""
    low, high = model.predict_interval(study.X[:500], LEVEL).T
    truth = (study.response.mean(study.eta) * study.X.get(study.options.get("exposure"), 1))[:500]
    return Reading(float(np.mean((low <= truth) & (truth <= high))))


@question("group mean")
def group_mean(model: Any, study: Study) -> Reading:
    """Those limits at the rows that share one value of the treatment, or are in its top fifth."""
    t = study.X["t"]
    kept = np.flatnonzero(t == study.values[0] if t.nunique() <= 4 else t > t.quantile(0.8))[:500]
    low, high = model.predict_interval(study.X.iloc[kept], LEVEL).T
    truth = study.response.mean(study.eta) * study.X.get(study.options.get("exposure"), 1)
    truth = np.asarray(truth)[kept]
    covered = np.mean((low <= truth) & (truth <= high))
    return Reading(float(covered), truth.mean(), (low + high).mean() / 2, low.mean(), high.mean())


@question("quantile")
def quantile(model: Any, study: Study) -> Reading:
    """The share of new values of y, at the training rows, between the outer 2.5% quantiles."""
    rng, rows = default_rng(study.seed), study.X[:500]
    new = study.response.draw(rng, study.eta[:500], rng.random(len(rows)), rows)
    low, high = model.predict_quantiles(rows, [(1 - LEVEL) / 2, (1 + LEVEL) / 2]).T
    return Reading(float(np.mean((low <= new) & (new <= high))))
