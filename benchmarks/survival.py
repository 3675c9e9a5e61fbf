"""Censored times in real tables, against the R functions coxph and mgcv's cox.ph.

With every column stated as `linear`, `shift` is the largest distance of a log hazard ratio from
coxph's, in standard errors, and `spread` the largest relative difference of a standard error. With
nothing stated, the loss is the Brier score of the chances of survival in two-fold cross-validation,
at nine deciles of the events' times. Censored rows are allowed for by weighting the others.
"""

from __future__ import annotations

import subprocess
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from statsmodels.duration.survfunc import SurvfuncRight
from threadpoolctl import threadpool_limits

from benchmarks import Array
from benchmarks.cases import Table
from benchmarks.responses import OURS, Case, compare, folds, race
from jacobi_nb import JacobiWarning, SmoothSurvival

RESULTS = Path(__file__).parent / "results" / "survival.csv"
# A formula has the time, and then the status, whose largest value is the event.
DEVELOPMENT = [
    Table("liver", "survival/pbc", "time ~ status + age + bili + albumin + protime + edema"),
    Table("breast", "survival/gbsg", "rfstime ~ status + age + size + nodes + pgr + hormon"),
    Table("veterans", "survival/veteran", "time ~ status + trt + karno + age + diagtime"),
    Table("arrests", "carData/Rossi", "week ~ arrest + fin + age + prio + wexp"),
    Table("gammopathy", "survival/mgus2", "futime ~ death + age + sex + hgb + creat"),
    Table("light chains", "survival/flchain", "futime ~ death + age + sex + kappa + lambda"),
]
HELD_OUT = [
    Table("lung", "survival/cancer", "time ~ status + age + sex + ph.karno + wt.loss"),
    Table("Rotterdam", "survival/rotterdam", "dtime ~ death + age + grade + nodes + pgr + er"),
    Table("Wilms", "survival/nwtco", "edrel ~ rel + histol + stage + age"),
    Table("jobless", "Ecdat/UnempDur", "spell ~ censor1 + age + ui + reprate + logwage + tenure"),
    Table("reinfection", "KMsurv/std", "time ~ rinfct + age + yschool + npartner + condom"),
    Table("prison", "wooldridge/recid", "durat ~ cens + age + priors + tserved + educ + black"),
]
CASES = [Case(table, table in HELD_OUT) for table in DEVELOPMENT + HELD_OUT]


def load(table: Table) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The columns as numbers, all labels having two levels, and the outcome."""
    X, times = table.load()
    X = X.apply(lambda c: c.cat.codes if c.dtype == "category" else c).astype(float)
    status, X = X.iloc[:, 0].to_numpy(), X.iloc[:, 1:].reset_index(drop=True)
    event = status == (0 if table.name == "prison" else status.max())
    return X.set_axis([f"x{j}" for j in range(X.shape[1])], axis=1), pd.DataFrame(
        {"event": event, "time": times}
    )


def ask_r(method: str, table: pd.DataFrame, terms: str, times: Array) -> Array:
    with tempfile.TemporaryDirectory() as folder:
        table.astype({"event": int}).to_csv(Path(folder, "table.csv"), index=False)
        np.savetxt(Path(folder, "times"), times)
        script = str(Path(__file__).with_suffix(".R"))
        subprocess.run(["Rscript", "--vanilla", script, folder, method, terms], check=True)
        return np.fromfile(Path(folder, "answer"))


def brier_score(y: pd.DataFrame, times: Array, chances: Array) -> float:
    """Each row whose state is known counts for one over its chance of not being censored yet."""
    censoring = SurvfuncRight(y["time"], ~y["event"])
    kept, own = np.append(1, censoring.surv_prob), y["time"].to_numpy()[:, None]
    before = kept[np.searchsorted(censoring.surv_times, own)]
    by_then = kept[np.searchsorted(censoring.surv_times, times, "right")]
    weights = np.where(own > times, 1 / by_then, y["event"].to_numpy()[:, None] / before)
    return float(np.mean(weights * ((own > times) - chances) ** 2))


def beside_coxph(X: pd.DataFrame, y: pd.DataFrame) -> dict[str, float]:
    estimate, std = ask_r("coxph", X.join(y), " + ".join(X), np.empty(0)).reshape(2, -1)
    model = SmoothSurvival(linear=list(X), progress=False).fit(X, y)
    ends = [model.contrast(name, X[name].max(), X[name].min(), scale="link") for name in X]
    ours = pd.concat(ends)[["estimate", "std"]].to_numpy().T / np.ptp(X.to_numpy(), axis=0)
    shift, spread = np.abs(ours - [estimate, std]) / std
    return {"shift": shift.max(), "spread": spread.max()}


def cross_predict(X: pd.DataFrame, y: pd.DataFrame, times: Array) -> tuple[float, Array]:
    fold, chances, seconds = folds(len(y)), np.empty((len(y), len(times))), 0.0
    SmoothSurvival(progress=False).fit(X[:100], y[:100].assign(event=True))  # Load compiled code.
    for test in (fold == k for k in np.unique(fold)):
        start = time.process_time()
        model = SmoothSurvival(progress=False).fit(X[~test], y[~test])
        seconds += time.process_time() - start
        chances[test] = model.predict_survival(X[test], times)
    return seconds, chances


def measure(case: Case, method: str) -> dict[str, float]:
    X, y = load(case.table)
    times = np.quantile(y["time"][y["event"]], np.arange(1, 10) / 10)
    if method != OURS:
        fold = folds(len(y))
        distinct = X.groupby(fold).nunique().min()
        terms = " + ".join(f"s({name}, bs='cr')" if distinct[name] > 10 else name for name in X)
        answer = ask_r("cox.ph", X.join(y).assign(fold=fold), terms, times)
        return {"loss": brier_score(y, times, answer[1:].reshape(len(y), -1)), "seconds": answer[0]}
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=JacobiWarning):
        seconds, chances = cross_predict(X, y, times)
        return {"loss": brier_score(y, times, chances), "seconds": seconds} | beside_coxph(X, y)


if __name__ == "__main__":
    results = race(CASES, ["mgcv"], measure, RESULTS, __doc__)
    print(compare(results, "mgcv").round(3).to_string())
    print(results.dropna().set_index("table")[["shift", "spread"]].round(3).to_string())
