"""Studies with a known truth, each combined at random from the levels of several factors.

`calibration.draw_study(seed)` always gives the same study, and `serial="years"` in it fixes a
level. To add a response, put a `Response` in `RESPONSES`; questions are in `calibration_questions`.
"""

from __future__ import annotations

import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator, default_rng
from scipy import stats
from scipy.special import expit, logit, ndtr, ndtri

from benchmarks import Array
from jacobi_nb import JacobiRegressor, SmoothClassifier, SmoothRegressor, SmoothSurvival

Levels = dict[str, str]


@dataclass(frozen=True)
class Response:
    """A law of y given the linear predictor `eta`, and the options that suit it.

    - `draw(rng, eta, u, X)`: y, rising with the uniform numbers `u`, which carry any serial
      correlation. `X` holds the `columns` that the response adds, such as an exposure.
    - `mean(eta)`: the mean of y, per unit of any exposure.
    - `scale`: the size of the signal, so that it is about as strong beside the noise in each.
    - `family`: mgcv's name for it, or None to leave mgcv out.
    - `questions`: those that may be asked, or None for all.
    """

    draw: Callable[[Generator, Array, Array, pd.DataFrame], Any]
    mean: Callable[[Array], Array] = np.asarray
    options: Mapping[str, Any] = field(default_factory=dict)
    estimator: type[Any] = SmoothRegressor
    intercept: float = 0.0
    scale: float = 1.0
    family: str | None = "gaussian()"
    columns: Callable[[Generator, int], dict[str, Array]] = lambda rng, n: {}
    questions: tuple[str, ...] | None = None


def _on_log_scale(loss: str, family: str, draw: Callable[..., Any], **more: Any) -> Response:
    options = {"loss": loss} | more.pop("options", {})
    return Response(draw, np.exp, options, intercept=1.0, scale=0.5, family=family, **more)


def _censored_times(rng: Generator, eta: Array, u: Array, X: pd.DataFrame) -> pd.DataFrame:
    life = (-np.log(u) / np.exp(eta)) ** rng.uniform(0.5, 2)
    seen = np.quantile(life, rng.uniform(0.5, 0.95)) * rng.uniform(0.2, 1.5, len(u))
    return pd.DataFrame({"event": life < seen, "time": np.minimum(life, seen)})


_ON_THE_LINK = (
    *("contrast", "contrast by", "contrast band", "versus", "pairs"),
    *("effect", "effect band", "slope", "slope band", "p-value"),
)
RESPONSES = {
    "normal": Response(lambda rng, eta, u, X: eta + ndtri(u)),
    "uneven noise": Response(lambda rng, eta, u, X: eta + ndtri(u) * np.exp(0.5 * X["a"].values)),
    "skewed noise": Response(lambda rng, eta, u, X: eta - np.log1p(-u) - 1),
    "heavy tails": Response(
        lambda rng, eta, u, X: eta + 0.7 * stats.t.ppf(u, 3),
        options={"loss": "robust"},
        family="scat()",
    ),
    "counts": _on_log_scale(
        "poisson",
        "poisson()",
        lambda rng, eta, u, X: stats.poisson.ppf(u, X["years"].values * np.exp(eta)),
        options={"exposure": "years"},
        columns=lambda rng, n: {"years": rng.lognormal(0, 0.5, n)},
    ),
    "overdispersed counts": _on_log_scale(
        "negative_binomial",
        "nb()",
        lambda rng, eta, u, X: stats.nbinom.ppf(u, 3, 3 / (3 + np.exp(eta))),
    ),
    "amounts": _on_log_scale(
        "gamma", "Gamma(log)", lambda rng, eta, u, X: stats.gamma.ppf(u, 3) * np.exp(eta) / 3
    ),
    # Poisson counts of exponential amounts: a Tweedie law of power 1.5.
    "amounts with zeros": _on_log_scale(
        "tweedie",
        "tw()",
        lambda rng, eta, u, X: rng.gamma(stats.poisson.ppf(u, np.exp(eta / 2)), np.exp(eta / 2)),
    ),
    "binary": Response(
        lambda rng, eta, u, X: 1 * (u > expit(-eta)),
        expit,
        estimator=SmoothClassifier,
        intercept=-0.5,
        family="binomial()",
    ),
    # Weibull times whose hazards are in proportion to exp(eta), censored at random.
    "survival": Response(
        _censored_times,
        estimator=SmoothSurvival,
        scale=0.7,
        family=None,
        questions=_ON_THE_LINK,
    ),
    "successes": Response(
        lambda rng, eta, u, X: stats.binom.ppf(u, X["tries"].values, expit(eta)),
        options={"loss": "binomial", "trials": "tries"},
        scale=0.5,
        family=None,
        columns=lambda rng, n: {"tries": 1.0 * rng.integers(2, 15, n)},
        questions=_ON_THE_LINK,
    ),
    # Each row has a chance of its own, so that its trials have a correlation of 0.05.
    "clustered successes": Response(
        lambda rng, eta, u, X: rng.binomial(
            X["tries"].to_numpy(int), stats.beta.ppf(u, 19 * expit(eta), 19 * expit(-eta))
        ),
        options={"loss": "binomial", "trials": "tries"},
        scale=0.3,
        family=None,
        columns=lambda rng, n: {"tries": np.ceil(rng.lognormal(3, 1.2, n))},
        questions=_ON_THE_LINK,
    ),
    "ordered classes": Response(
        lambda rng, eta, u, X: np.digitize(eta + logit(u), [-1.2, 0, 1.5]),
        options={"ordered": True},
        estimator=SmoothClassifier,
        family=None,
        questions=_ON_THE_LINK,
    ),
    "censored": Response(
        lambda rng, eta, u, X: np.maximum(eta + ndtri(u), -0.5),
        options={"censoring": (-0.5, None)},
        family=None,
        questions=_ON_THE_LINK,
    ),
}

# The odds of each level. A response or question that is not listed has odds of 1.
FACTORS: dict[str, dict[str, float]] = {
    "rows": {"60": 22, "150": 32, "400": 28, "1000": 14, "4000": 3, "20000": 1},
    "treatment": {"binary": 4, "four levels": 2, "line": 2, "curve": 2},
    "confounding": dict.fromkeys(
        ["none", "lines", "curves", "products", "labels", "many columns", "groups"], 1
    ),
    "overlap": {"good": 3, "poor": 1},
    "effect": {"zero": 1, "constant": 2, "varying": 1},
    "response": {"normal": 3, "binary": 2},
    "groups": {"none": 11}
    | dict.fromkeys(["intercepts", "treated whole", "slopes", "curves", "nested", "crossed"], 1),
    "serial": {"none": 16} | dict.fromkeys(["dates", "years", "repeated", "uneven"], 1),
    "missing": {"none": 6, "at random": 1, "by treatment": 1},
    "weights": {"none": 16} | dict.fromkeys(["survey", "whole numbers", "precisions", "copies"], 1),
    "options": {"none": 10, "stated": 4, "shape": 1, "least squares": 1},
    "question": {"contrast": 5, "contrast by": 2, "effect": 1.5, "p-value": 2.5},
}


def _stream(seed: int, name: str) -> Generator:
    """A generator for one purpose, so that a change to one factor leaves the others alone."""
    return default_rng([seed, zlib.crc32(name.encode())])


def _conflicts(levels: Levels) -> list[tuple[bool, str, str]]:
    """Combinations that make no sense: whether each is present, and the level that resolves it."""
    response, question = RESPONSES[levels["response"]], levels["question"]
    is_plain = not response.options and response.estimator is SmoothRegressor
    confounding, has_copies = levels["confounding"], levels["weights"] == "copies"
    is_series = levels["options"] == "least squares"
    about_rows = question in ("quantile", "mean", "group mean")
    return [
        # Equal counts or classes cannot be told from copies, and a copy has no time of its own.
        ((is_series or has_copies) and not is_plain, "response", "normal"),
        ((is_series or has_copies) and confounding == "groups", "confounding", "curves"),
        (is_series or has_copies, "groups", "none"),
        (is_series or has_copies or response.estimator is SmoothSurvival, "serial", "none"),
        (is_series and confounding in ("labels", "many columns"), "confounding", "lines"),
        (is_series, "missing", "none"),
        (question not in (response.questions or [question]), "question", "contrast"),
        (question == "quantile" and response.estimator is SmoothClassifier, "question", "mean"),
        (
            confounding == "groups" and levels["groups"] in ("none", "treated whole"),
            "groups",
            "intercepts",
        ),
        (question == "p-value", "effect", "zero"),
        (question == "pairs", "effect", "zero"),
        (question == "pairs", "treatment", "four levels"),
        (question.startswith("slope") and levels["treatment"] != "line", "treatment", "curve"),
        (levels["weights"] == "precisions" and levels["response"] != "normal", "weights", "survey"),
        (about_rows, "missing", "none"),
        (question == "quantile" and levels["weights"] == "precisions", "weights", "none"),
        (question == "quantile", "serial", "none"),
    ]


def draw_levels(seed: int, questions: list[str], fixed: Mapping[str, str]) -> Levels:
    """A level of each factor. Those that conflict with the `fixed` ones are drawn again."""
    odds = FACTORS | {
        "response": dict.fromkeys(RESPONSES, 1.0) | FACTORS["response"],
        "question": dict.fromkeys(questions, 1.0) | FACTORS["question"],
    }
    for name, level in fixed.items():
        if level not in odds.get(name, ()):
            raise ValueError(f"There is no {name}={level!r}; see calibration_studies.FACTORS.")
    streams = {name: _stream(seed, name) for name in odds}
    for _ in range(1000):
        # The largest of these keys is a draw by the odds, which a new level seldom disturbs.
        levels = {
            name: max(own, key=lambda level: own[level] / streams[name].exponential())
            for name, own in odds.items()
        } | dict(fixed)
        while found := [(n, new) for bad, n, new in _conflicts(levels) if bad and levels[n] != new]:
            levels.update(found[:1])
        if fixed.items() <= levels.items():
            return levels
    raise ValueError(f"The levels {dict(fixed)} conflict.")


@dataclass(frozen=True)
class Study:
    """A table to fit, with its truth. The treatment is the column `t`, and `a` may modify it.

    - `complete`: the rows of `X` before any value went missing.
    - `signal(rows)`: the linear predictor of a typical group, at rows like those of `complete`.
    - `group_variance(rows)`: the variance that the groups add to it.
    - `eta`: the linear predictor of each row, with the effects of its own groups.
    - `values`: two values of the treatment to compare.
    - `formula`: the true terms, for mgcv.
    """

    seed: int
    levels: Levels
    X: pd.DataFrame
    y: Any
    weights: Array | None
    options: dict[str, Any]
    complete: pd.DataFrame
    signal: Callable[[pd.DataFrame], Array]
    group_variance: Callable[[pd.DataFrame], Array]
    eta: Array
    values: tuple[Any, Any]
    formula: list[str]
    correlation: float

    @property
    def response(self) -> Response:
        return RESPONSES[self.levels["response"]]

    def fit(self, **options: Any) -> Any:
        """The fitted model. `options` override the study's own."""
        if self.levels["options"] == "least squares":
            model = JacobiRegressor(max_interaction=2, **options)
        else:
            model = self.response.estimator(progress=False, **self.options | options)
        return model.fit(self.X, self.y, sample_weight=self.weights)


def _labels(prefix: str, codes: Any) -> Any:
    return np.char.add(prefix, np.asarray(codes).astype(str)).astype(object)


def _by_label(rng: Generator, column: pd.Series) -> Callable[[pd.DataFrame], Array]:
    """A standard normal number for each label, as a function of rows."""
    labels = column.unique()
    numbers = pd.Series(rng.normal(size=len(labels)), labels)
    return lambda rows: numbers[rows[column.name]].to_numpy()


_CURVES: list[Callable[[Array], Array]] = [
    lambda z: (np.sin(2 * z) + z / 2) / 0.95,
    lambda z: (z**2 - 1) / 1.4,
    lambda z: np.tanh(2 * z) / 0.8,
    lambda z: (np.abs(z) - 0.8) / 0.6,
]


def _confounder(
    rng: Generator, kind: str, X: pd.DataFrame
) -> tuple[Callable[[pd.DataFrame], Array], list[str]]:
    """Add any columns that it needs. Return a function of variance about 1, and mgcv's terms."""
    n, usual = len(X), ["s(z)", "s(w)"]
    if kind == "curves":
        curve = _CURVES[rng.integers(len(_CURVES))]
        return lambda rows: curve(rows["z"].to_numpy()), usual
    if kind == "products":
        return lambda rows: (rows["z"] * rows["w"]).to_numpy(), [*usual, "ti(z, w, k = 4)"]
    if kind == "labels":
        count = min(n // rng.choice([6, 15, 40]) + 2, 60)
        X["site"] = _labels("s", rng.permutation(n) % count)
        return _by_label(rng, X["site"]), [*usual, "site"]
    if kind == "groups":  # mgcv is told of the confounding, so it takes the groups as fixed.
        return _by_label(rng, X["g"]), [*usual, "g"]
    if kind == "many columns":
        names = [f"c{j}" for j in range(rng.integers(6, 16))]
        X[names] = rng.normal(size=(n, len(names)))
        slopes = rng.normal(size=len(names) + 1) / np.sqrt(len(names) + 1)
        return lambda rows: rows[["z", *names]].to_numpy() @ slopes, ["z", "w", *names]
    return lambda rows: (0.8 * rows["z"] + 0.5 * rows["w"]).to_numpy(), usual


def _add_groups(rng: Generator, kind: str, X: pd.DataFrame) -> list[str]:
    """Add the columns of groups, with from 8 to 200 labels, and return their names."""
    if kind == "none":
        return []
    n = len(X)
    count = int(np.clip(n // rng.choice([5, 10, 25]), 8, 200))
    codes = np.arange(n) * count // n
    X["g"] = _labels("g", codes)
    if kind in ("nested", "crossed"):
        X["h"] = _labels("h", codes // 2 if kind == "nested" else rng.integers(0, 8, n))
    return [name for name in ("g", "h") if name in X]


def _add_time(rng: Generator, kind: str, X: pd.DataFrame, rho: float) -> Array:
    """Add a column of times, and return normal noise whose correlation falls as rho^lag.

    Each group is a series of its own.
    """
    n, shocks = len(X), rng.normal(size=len(X))
    if kind == "none":
        return shocks
    series = X["g"] if "g" in X else pd.Series(np.zeros(n))
    gaps = rng.exponential(size=n) if kind == "uneven" else np.ones(n)
    if kind == "repeated":  # Two rows for each date, which share its noise and have some more.
        gaps = 1.0 * (np.arange(n) % 2 == 0)
    time = pd.Series(gaps).groupby(series).cumsum().to_numpy()
    X["time"] = 1900 + time if kind == "years" else pd.Timestamp(0) + pd.to_timedelta(time, "D")
    noise = _autoregress(shocks, np.where(series.eq(series.shift()), rho**gaps, 0))
    return 0.8 * noise + 0.6 * rng.normal(size=n) if kind == "repeated" else noise


def _autoregress(shocks: Array, correlations: Array) -> Array:
    noise, last = np.empty(len(shocks)), 0.0
    for i, (shock, r) in enumerate(zip(shocks.tolist(), correlations.tolist(), strict=True)):
        noise[i] = last = r * last + (1 - r * r) ** 0.5 * shock
    return noise


def _treat(rng: Generator, levels: Levels, X: pd.DataFrame, confounder: Array) -> None:
    """Add the column `t`: a mixture of the confounder and chance, cut into levels if need be."""
    share = 0 if levels["confounding"] == "none" else 0.95 if levels["overlap"] == "poor" else 0.6
    chance = rng.normal(size=len(X))
    if levels["serial"] != "none":  # Serial noise misleads most if the treatment comes in spells.
        chance = _autoregress(chance, np.r_[0, np.full(len(X) - 1, 0.8)])
    score = pd.Series(share * confounder / confounder.std() + np.sqrt(1 - share**2) * chance)
    if levels["groups"] == "treated whole":
        score = score.groupby(X["g"]).transform("mean")
    ranks = score.rank(method="dense", pct=True).to_numpy()
    X["t"] = {
        "binary": 1 * (ranks > rng.uniform(0.4, 0.7)),
        "four levels": _labels("arm", np.ceil(4 * ranks).astype(int) - 1),
    }.get(levels["treatment"], (score - score.mean()) / score.std())


def _dose(kind: str) -> Callable[[pd.DataFrame], Array]:
    """What the treatment's effect is proportional to."""
    if kind == "four levels":
        doses = {"arm0": 0.0, "arm1": 0.7, "arm2": 0.2, "arm3": 1.0}
        return lambda rows: rows["t"].map(doses).to_numpy(float)
    if kind == "curve":
        return lambda rows: np.tanh(rows["t"].to_numpy(float) + 0.5)
    return lambda rows: rows["t"].to_numpy(float) * (1 if kind == "binary" else 0.6)


def _random_part(
    rng: Generator, levels: Levels, X: pd.DataFrame, dose: Callable[[pd.DataFrame], Array]
) -> tuple[Array, Callable[[pd.DataFrame], Array], list[str]]:
    """Each row's random effects, their variance as a function of rows, and mgcv's terms."""
    kind, is_label = levels["groups"], levels["treatment"] == "four levels"
    parts: list[tuple[str, Callable[[pd.DataFrame], Array]]] = []
    terms = []
    for name in ("g", "h"):
        if name in X and not (name == "g" and levels["confounding"] == "groups"):
            parts.append((name, lambda rows: np.full(len(rows), 0.6)))
            terms.append(f"s({name}, bs = 're')")
    if kind == "slopes" or kind == "curves" and levels["treatment"] == "binary":
        parts.append(("g", lambda rows: 0.6 * dose(rows)))
        terms.append("s(g, t, bs = 're')")
    elif kind == "curves" and is_label:
        parts += [("g", lambda r, a=arm: 0.5 * (r["t"] == a).to_numpy()) for arm in X["t"].unique()]
        terms.append("s(g, t, bs = 're')")
    elif kind == "curves":
        parts.append(("g", lambda rows: 0.3 * (rows["t"].to_numpy() ** 2 - 1)))
        terms.append("s(g, square, bs = 're')")
    effects = sum((_by_label(rng, X[name])(X) * size(X) for name, size in parts), np.zeros(len(X)))
    return effects, lambda r: sum((size(r) ** 2 for _, size in parts), np.zeros(len(r))), terms


def _needs_pair(levels: Levels) -> bool:
    """Whether the treatment interacts with `a`, or the question asks if it does."""
    is_asked = levels["question"] in ("contrast by", "contrast band", "versus")
    return is_asked or levels["effect"] == "varying"


def _stated_options(levels: Levels) -> dict[str, Any]:
    """What an analyst who knows the design might state."""
    if levels["options"] == "shape":
        is_rising = levels["treatment"] in ("line", "curve") and levels["effect"] != "varying"
        is_rising &= levels["groups"] not in ("slopes", "curves")
        return {"shape": {"t" if is_rising else "b": "increasing"}}
    if levels["options"] != "stated":
        return {}
    pairs = [("z", "w")] * (levels["confounding"] == "products")
    pairs += [("t", "a")] * _needs_pair(levels)
    options: dict[str, Any] = {"interactions": pairs}
    options["linear"] = ["t"] * (levels["treatment"] != "curve")
    if levels["response"] != "survival":
        options["time"] = None if levels["serial"] == "none" else "time"
    return options


def build_study(seed: int, levels: Levels) -> Study:
    """The study of these levels."""
    rng, response, n = _stream(seed, "table"), RESPONSES[levels["response"]], int(levels["rows"])
    X = pd.DataFrame({"z": rng.normal(size=n), "w": rng.normal(size=n), "b": rng.random(n)})
    X["a"] = rng.uniform(-1.5, 1.5, n) if rng.random() < 0.5 else rng.choice([-1.0, 1.0], n)
    groups = _add_groups(rng, levels["groups"], X)
    rho = rng.uniform(0.3, 0.8) * (levels["serial"] != "none")
    noise = _add_time(rng, levels["serial"], X, rho)
    confounder, formula = _confounder(rng, levels["confounding"], X)
    _treat(rng, levels, X, confounder(X))
    dose = _dose(levels["treatment"])
    effects, variance, random_terms = _random_part(rng, levels, X, dose)
    X = X.assign(**response.columns(rng, n))

    # Bias is worst for terms that are near the edge of being seen, so their size follows n.
    size, strength = np.minimum(np.exp(rng.uniform(np.log(2), np.log(20), 2)) / np.sqrt(n), 1.2)
    size, strength = size * (levels["effect"] != "zero"), strength * rng.choice([-1, 1])
    varies = 0.7 * (levels["effect"] == "varying")

    def signal(rows: pd.DataFrame) -> Array:
        a, b = rows["a"].to_numpy(), rows["b"].to_numpy()
        parts = size * dose(rows) * (1 + varies * a) + strength * confounder(rows)
        return response.intercept + response.scale * (parts + 0.3 * a + b**2 - 1 / 3)

    weights = {
        "survey": rng.lognormal(6, 0.6, n),
        "whole numbers": 1.0 * rng.integers(1, 6, n),
        "precisions": rng.lognormal(0, 0.8, n),
    }.get(levels["weights"])
    if levels["weights"] == "precisions":
        noise = noise / np.sqrt(weights)
    eta = signal(X) + response.scale * effects
    y = response.draw(rng, eta, ndtr(noise).clip(1e-15, 1 - 1e-15), X)

    complete, X = X, X.copy()
    if levels["missing"] != "none":
        standard = (dose(X) - dose(X).mean()) / dose(X).std()
        chance = expit(-1 + standard * (levels["missing"] == "by treatment"))
        X.loc[rng.random(n) < chance, "z"] = np.nan
    if levels["weights"] == "copies":
        rows = np.tile(np.arange(n), 2)
        X, complete = (table.iloc[rows].reset_index(drop=True) for table in (X, complete))
        y, eta = y[rows], eta[rows]

    is_smooth, has_curve = X["a"].nunique() > 2, levels["treatment"] in ("line", "curve")
    is_line = levels["options"] == "stated" and levels["treatment"] == "line"
    formula += ["s(b)", "s(a)" if is_smooth else "a", "s(t)" if has_curve and not is_line else "t"]
    formula += ["t:a"] * _needs_pair(levels)
    values = {"binary": (1, 0), "four levels": ("arm3", "arm0")}.get(levels["treatment"])
    options = dict(response.options) | _stated_options(levels) | {"groups": groups or None}
    return Study(
        seed=seed,
        levels=levels,
        X=X,
        y=y,
        weights=weights,
        options=options,
        complete=complete,
        signal=signal,
        group_variance=lambda rows: response.scale**2 * variance(rows),
        eta=eta,
        values=values or tuple(X["t"].quantile([0.85, 0.15])),
        formula=formula + random_terms,
        correlation=rho,
    )
