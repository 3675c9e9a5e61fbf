"""Write a small saved file of each kind of model, with its answers, for later releases to open.

Run `python -m tools.saved_models` once for each version of the format, before its release.
The files of a released version are never written again.
"""

import json
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.base import is_classifier

import jacobi_nb as jn
from jacobi_nb.estimators.series import SeriesModel
from jacobi_nb.saving.archive import RECORDS, VERSION

SAVED = Path(__file__).parent.parent / "tests" / "saved"
N_ROWS = 160


def table() -> pd.DataFrame:
    """Columns of every kind, made without random numbers so that they never change."""
    k = np.arange(N_ROWS)
    even = (k[:, None] + 0.5) * np.sqrt([2, 3, 5, 7, 11]) % 1
    return pd.DataFrame(
        {
            "dose": 10 * even[:, 0] ** 3,
            "age": 20 + 50 * even[:, 1],
            "weight": np.where(k % 9 == 4, np.nan, 50 + 40 * even[:, 2]),
            "arm": np.array(["placebo", "low", "high"])[k % 3],
            "clinic": [f"clinic {number}" for number in k // 10],
            "years": 0.5 + 2 * even[:, 3],
            "day": pd.date_range("2024-03-27", periods=N_ROWS, freq="h", tz="Europe/Paris"),
            "place": even[:, 4] + 2.5 * (k % 2),
        }
    )


def cases() -> Iterator[tuple[str, Any, pd.DataFrame, Any]]:
    """A name, an estimator, and the table and the response to fit it to."""
    T, rng = table(), np.random.default_rng(0)
    f = np.sqrt(T["dose"]) + np.sin(T["age"] / 9) + (T["arm"] == "high") * T["age"] / 40
    y, mean = f + 0.3 * rng.normal(size=N_ROWS), np.exp(f / 2)
    X, numbers, classes = T[["dose", "age", "arm"]], T[["dose", "age"]], np.digitize(y, [1.2, 2.4])
    both = pd.DataFrame({"first": y, "second": y * T["age"]})
    domain = {"dose": (0, 10), "age": (20, 70)}
    yield "jacobi", jn.JacobiRegressor(2, alpha=0, index_set="total", bound=4.0), X, y
    yield "jacobi_outputs", jn.JacobiRegressor(2, domain=domain), numbers, both
    yield "jacobi_hole", jn.JacobiRegressor(), T[["place"]], np.sin(8 * T["place"]) + y / 50
    yield "jacobi_classifier", jn.JacobiClassifier(1, extrapolation="constant"), X, classes
    waves = jn.TensorRegressor([jn.BSpline(1), jn.Trigonometric(1)], domain=domain)
    yield "tensor", waves, numbers, y
    yield "features", jn.TensorFeatures(jn.Jacobi(1)), X, None
    yield "shepard", jn.ShepardRegressor(n_neighbors=8, order=1), X, y
    yield "shepard_automatic", jn.ShepardRegressor(), X, y
    yield "shepard_jacobi", jn.ShepardJacobiRegressor(1, n_nodes=50, random_state=0), numbers, y

    yield "smooth", jn.SmoothRegressor(), T[["dose", "age", "arm", "weight"]], y
    yield "smooth_skewed", jn.SmoothRegressor(), numbers, mean * rng.lognormal(0, 0.7, N_ROWS)
    yield "smooth_robust", jn.SmoothRegressor(loss="robust", linear="age"), numbers, y
    shaped = jn.SmoothRegressor(shape={"dose": "increasing"}, interactions=[("dose", "age")])
    yield "smooth_shape", shaped, numbers, T["dose"] * T["age"] / 100 + y / 10
    yield "smooth_gamma", jn.SmoothRegressor(loss="gamma"), numbers, rng.gamma(5, mean / 5)
    claims = rng.gamma(2 * rng.poisson(mean / 2))
    yield "smooth_tweedie", jn.SmoothRegressor(loss="tweedie"), numbers, claims
    counts = rng.negative_binomial(2, 2 / (2 + 3 * mean))
    yield "smooth_counts", jn.SmoothRegressor(loss="negative_binomial"), numbers, counts
    rates = jn.SmoothRegressor(loss="poisson", exposure="years")
    yield "smooth_exposure", rates, T[["dose", "arm", "years"]], rng.poisson(mean * T["years"])
    level, slope = rng.normal(size=(2, N_ROWS // 10)).repeat(10, axis=1)
    grouped, visits = y + level + slope * (T["age"] - 45) / 10, T[["dose", "age", "clinic"]]
    yield "smooth_groups", jn.SmoothRegressor(groups="clinic"), visits, grouped
    yield "smooth_classifier_groups", jn.SmoothClassifier(groups="clinic"), visits, y + level > 2
    drift = np.convolve(rng.normal(size=N_ROWS + 5), 0.6 ** np.arange(6), "valid")
    cycle = 3 * np.sin(2 * np.pi * T["day"].dt.hour / 24) + drift
    yield "smooth_time", jn.SmoothRegressor(time="day"), T[["day"]], cycle
    yield "smooth_clock", jn.SmoothRegressor(periodic={"day": "1D"}), T[["day"]], cycle
    blurred = np.digitize(y + np.sin(np.arange(N_ROWS) ** 2), [1.2, 2.4])  # so few terms are needed
    yield "smooth_classifier", jn.SmoothClassifier(), X, np.array(["a", "b", "c"])[blurred]
    rng, few = np.random.default_rng(2), T[["dose"]]
    tried = few.assign(trials=5 + np.arange(N_ROWS) % 7)
    wins = rng.binomial(tried["trials"], mean / (1 + mean))
    yield "smooth_binomial", jn.SmoothRegressor(loss="binomial", trials="trials"), tried, wins
    yield "smooth_censored", jn.SmoothRegressor(censoring=(1.0, None)), few, y.clip(1.0)
    yield "smooth_ordered", jn.SmoothClassifier(ordered=True), few, classes
    jump = 3 * (T["age"] > 50) + 0.1 * rng.normal(size=N_ROWS)
    yield "smooth_step", jn.SmoothRegressor(), T[["age"]], jump
    zeros = rng.poisson(8 * mean) * (rng.random(N_ROWS) < 0.6)
    yield "smooth_zeros", jn.SmoothRegressor(loss="poisson"), few, zeros
    life = np.random.default_rng(1).exponential(2 / mean)
    times = pd.DataFrame({"event": np.arange(N_ROWS) % 3 > 0, "time": life})
    yield "smooth_survival", jn.SmoothSurvival(), X, times

    laws, runs = {"dose": stats.uniform(0, 10), "age": stats.norm(45, 15)}, slice(24)
    yield "chaos", jn.ChaosRegressor(laws, bounds=(0, None)), X[runs], mean[runs]
    curves = np.outer(T["dose"], np.linspace(1, 2, 8)) + np.outer(T["age"] / 50, np.arange(8) % 3)
    joint = jn.ChaosRegressor(laws, correlation=[[1, 0.2], [0.2, 1]])
    yield "chaos_outputs", joint, numbers[runs], curves[runs]


def answers(model: Any, rows: pd.DataFrame) -> dict[str, Any]:
    """What a model says about these rows, and about its first column."""
    if isinstance(model, jn.TensorFeatures):
        return {"transform": model.transform(rows)}
    found = {"predict": (model.predict_proba if is_classifier(model) else model.predict)(rows)}
    if isinstance(model, jn.SmoothSurvival):
        return found | {"interval": model.predict_interval(rows, [0.2, 1.0])}
    if not isinstance(model, SeriesModel):
        return found
    column, summary = rows.columns[0], model.summary()
    a, b = rows[column].iloc[[0, 1]]
    found |= {
        "interval": model.predict_interval(rows),
        "gradient": model.gradient(rows),
        "effect": model.effect(column, rows[column]),
        "contrast": model.contrast(column, a, b),
        "contributions": model.contributions(rows),
        "standard errors": model.terms()["std"],
        "summary": [summary.dof, *summary.scores.values(), *summary.columns["p_value"]],
    }
    if getattr(model, "groups", None):
        found["random effects"] = model.random_effects()
    if not is_classifier(model):
        found["quantiles"] = model.predict_quantiles(rows, [0.1, 0.5, 0.9])
        with warnings.catch_warnings(action="ignore", category=jn.SensitivityWarning):
            found["sobol"] = model.sobol_indices()[["first", "total"]]
    return found


def queries(model: Any) -> pd.DataFrame:
    """A few rows in the model's columns, the last a little beyond the data and in a new group."""
    T = table()
    beyond = {
        "dose": 11.0,
        "age": 19.0,
        "clinic": "another",
        "day": T["day"].max() + pd.Timedelta("9h"),
    }
    rows = pd.concat([T.iloc[[7, 50, 85]], T[:1].assign(**beyond)]).assign(trials=10)
    return rows[model.feature_names_in_]


def schema() -> dict[str, list[str]]:
    """The stored names of each record."""
    return {tag: sorted(record.attributes) for tag, record in sorted(RECORDS.items())}


def main() -> None:
    folder, expected = SAVED / f"version_{VERSION}", {}
    folder.mkdir(parents=True, exist_ok=True)
    for name, estimator, X, y in cases():
        estimator.fit(X, y).save(folder / f"{name}.zip")
        model = jn.load(folder / f"{name}.zip")
        found = answers(model, queries(model))
        expected[name] = {key: np.asarray(v, float).ravel().tolist() for key, v in found.items()}
    for name, content in [("answers", expected), ("records", schema())]:
        lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in content.items()]
        (folder / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


if __name__ == "__main__":
    main()
