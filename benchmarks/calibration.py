"""How often 95% limits hold the truth, on studies drawn at random.

Each study is reproducible from its seed. Design on seeds under 100,000: the stored run, which
`--store` replaces, starts there.
"""

from __future__ import annotations

import argparse
import time
import warnings
from collections.abc import Iterable, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import threadpool_limits

from benchmarks.calibration_mgcv import mgcv_answers
from benchmarks.calibration_questions import QUESTIONS, Reading
from benchmarks.calibration_studies import FACTORS, Study, build_study, draw_levels

RESULTS = Path(__file__).parent / "results" / "calibration.csv"


def draw_study(seed: int, **fixed: Any) -> Study:
    """The study of this seed, with any factors `fixed`, as in `rows=400, serial="years"`."""
    levels = draw_levels(seed, list(QUESTIONS), {k: str(v) for k, v in fixed.items()})
    return build_study(seed, levels)


def run_study(study: Study) -> dict[str, Any]:
    """The study's levels and reading. An exception is a miss, and a warning excuses nothing."""
    times, error = [time.process_time()], ""
    with warnings.catch_warnings(action="ignore"):
        try:
            model = study.fit()
            times.append(time.process_time())
            reading = QUESTIONS[study.levels["question"]](model, study)
        except Exception as caught:
            reading, error = Reading(0.0), repr(caught)[:200]
    seconds = dict(zip(["fit_time", "answer_time"], np.diff([*times, time.process_time()])))  # noqa: B905
    return {"seed": study.seed, **study.levels, **reading._asdict(), **seconds, "error": error}


def _run_some(seeds: Sequence[int], fixed: dict[str, Any]) -> list[dict[str, Any]]:
    with threadpool_limits(1):
        return [run_study(draw_study(seed, **fixed)) for seed in seeds]


def run(seeds: Iterable[int], workers: int = 1, **fixed: Any) -> pd.DataFrame:
    """A row for each study."""
    seeds = list(seeds)
    jobs = (delayed(_run_some)(seeds[k : k + 50], fixed) for k in range(0, len(seeds), 50))
    return pd.DataFrame([row for rows in Parallel(workers)(jobs) for row in rows])


def figures(table: pd.DataFrame) -> pd.Series:
    """What the report says of a set of studies.

    - `bias`: the mean error in standard errors, taken as a quarter of the width.
    - `far_misses`: the share of single estimates that miss by over their whole width.
    - `false_positives`: the share of p-values under 0.05 where there is no effect.
    - `width`: the median ratio of the width to mgcv's, where mgcv was asked.
    """
    table = table.reindex(columns=table.columns.union(["mgcv_covered", "mgcv_width"]))
    width, truth = table["high"] - table["low"], table["truth"]
    beyond = np.maximum(table["low"] - truth, truth - table["high"])
    ratios = (width / table["mgcv_width"]).dropna()
    return pd.Series(
        {
            "studies": len(table),
            "coverage": table["covered"].mean(),
            "bias": (4 * (table["estimate"] - truth) / width).clip(-10, 10).mean(),
            "far_misses": (beyond > width)[truth.notna()].mean(),
            "false_positives": 1
            - table.loc[table["question"].isin(["p-value", "pairs"]), "covered"].mean(),
            "mgcv_coverage": table["mgcv_covered"].mean(),
            "width": ratios.median() if len(ratios) else np.nan,
        }
    )


def by_level(table: pd.DataFrame) -> pd.DataFrame:
    """The `figures` for each level of each factor."""
    rows = {(name, level): figures(own) for name in FACTORS for level, own in table.groupby(name)}
    return pd.DataFrame(rows).T.rename_axis(["factor", "level"]).astype({"studies": int})


def worst_pairs(table: pd.DataFrame, least: int = 100) -> pd.DataFrame:
    """The coverage of each pair of levels that has at `least` so many studies, lowest first."""
    rows = [
        (f"{a}: {one}", f"{b}: {other}", len(own), own.mean())
        for a, b in combinations(FACTORS, 2)
        for (one, other), own in table.groupby([a, b])["covered"]
        if len(own) >= least
    ]
    pairs = pd.DataFrame(rows, columns=["one", "other", "studies", "coverage"])
    return pairs.sort_values("coverage", ignore_index=True)


def report(table: pd.DataFrame) -> str:
    """The figures overall, by level and for the worst pairs; then any errors."""
    parts = [
        figures(table).round(3).to_string(),
        by_level(table).round(3).to_string(),
        worst_pairs(table, min(100, len(table) // 20)).head(10).round(3).to_string(),
    ]
    failed = table[table["error"].fillna("") != ""]
    errors = [f"seeds {own.tolist()[:5]}: {text}" for text, own in failed.groupby("error")["seed"]]
    return "\n\n".join([*parts, "\n".join(errors)]).rstrip()


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.calibration", description=__doc__)
    parser.add_argument("fixed", nargs="*", help="levels to fix, such as serial=years rows=150")
    parser.add_argument("--studies", type=int, default=5000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--mgcv", type=int, default=0, help="ask mgcv about this many of the seeds")
    parser.add_argument("--workers", type=int, default=1, help="processes; -1 uses every core")
    parser.add_argument("--store", type=Path, nargs="?", const=RESULTS, help="write every row")
    options = parser.parse_args(arguments)

    fixed = dict(word.split("=", 1) for word in options.fixed)
    seeds = range(options.first, options.first + options.studies)
    table = run(seeds, options.workers, **fixed)
    if options.mgcv:
        peer = mgcv_answers(draw_study(seed, **fixed) for seed in seeds[: options.mgcv])
        table = table.merge(peer, "left", "seed")
    print(report(table))
    if options.store:
        table.to_csv(options.store, index=False, float_format="%.4g")


if __name__ == "__main__":
    main()
