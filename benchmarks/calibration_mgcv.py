"""mgcv's answers to the calibration study, when it is told the true terms and the correlation."""

from __future__ import annotations

import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.calibration_questions import SUMS
from benchmarks.calibration_studies import Study

CACHE = Path(__file__).parent / "results" / "calibration_mgcv.csv"
MOST_ROWS, MOST_GROUPS = 1000, 40  # Beyond these, one fit takes seconds.


def can_answer(study: Study) -> bool:
    """Whether the question is a sum of the linear predictor, and the fit is a quick one."""
    is_small = len(study.X) <= MOST_ROWS and len(set(study.X.get("g", ()))) <= MOST_GROUPS
    # mgcv would take other weights for precisions, and so answer another question.
    has_weights = study.levels["weights"] not in ("none", "precisions")
    is_known = study.levels["question"] in SUMS and study.response.family is not None
    return is_small and is_known and not has_weights


def _request(study: Study, folder: Path) -> str:
    """Write the training rows above those of the question, and return the line that R reads."""
    asked, shares = SUMS[study.levels["question"]](study)
    series = study.X.get("g", pd.Series(np.zeros(len(study.X))))
    weight = 1.0 if study.weights is None else study.weights
    train = study.X.assign(y=study.y, share=0.0, weight=weight, start=1 * series.ne(series.shift()))
    train = train.dropna()
    for name in {"site", "g", "h"} & set(train):  # They cancel, and a label may have been dropped.
        asked = asked.assign(**{name: train[name].iloc[0]})
    rows = pd.concat([train, asked.assign(share=shares)], ignore_index=True)
    if "time" in rows:
        rows["time"] = pd.to_numeric(rows["time"]).astype(float).rank()
    if rows["t"].dtype.kind == "f":
        rows["square"] = rows["t"] ** 2 - 1
    rows.to_csv(folder / "rows.csv", index=False)
    # Each smooth needs more distinct values than it has coefficients.
    size = min(5 if len(train) <= 100 else 10, train["t"].nunique() if "square" in rows else 10)
    terms = [*study.formula, *["s(time)"] * ("time" in rows)]
    terms = [f"{t[:-1]}, k = {size})" if t[:2] == "s(" and "," not in t else t for t in terms]
    terms = [t for t in terms if t != "s(time, k = 10)" or train["time"].nunique() > 10]
    terms = [t for t in terms if t != "s(time, k = 5)" or train["time"].nunique() > 5]
    terms += [f"offset(log({name}))" for name in [study.options.get("exposure")] if name]
    return f"y ~ {' + '.join(terms)}\t{study.response.family}\t{study.correlation}"


def _key(study: Study) -> str:
    """It changes if the generator comes to make another study of this seed."""
    return f"{study.seed} {study.levels['question']} {np.sum(study.y) + study.eta.sum():.6g}"


def mgcv_answers(studies: Iterable[Study], cache: Path = CACHE) -> pd.DataFrame:
    """By seed, whether mgcv's limits covered, and their width. R runs only for new studies."""
    known = pd.read_csv(cache, index_col="key") if cache.exists() else pd.DataFrame()
    answers = dict(zip(known.index, known.to_numpy().tolist(), strict=True))
    studies = [study for study in studies if can_answer(study)]
    if new := [study for study in studies if _key(study) not in answers]:
        command = ["Rscript", "--vanilla", str(Path(__file__).with_name("calibration.R"))]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with tempfile.TemporaryDirectory() as at, subprocess.Popen([*command, at], **pipes) as r:
            for study in new:
                print(_request(study, Path(at)), file=r.stdin, flush=True)
                answers[_key(study)] = [float(word) for word in r.stdout.readline().split()]
        table = pd.DataFrame.from_dict(answers, "index", columns=["estimate", "half"])
        table.to_csv(cache, index_label="key", float_format="%.5g")
    rows = []
    for study in studies:
        estimate, half = answers[_key(study)]
        error = estimate - SUMS[study.levels["question"]](study).truth(study)
        rows.append((study.seed, float(abs(error) <= half), 2 * half))
    return pd.DataFrame(rows, columns=["seed", "mgcv_covered", "mgcv_width"]).dropna()
