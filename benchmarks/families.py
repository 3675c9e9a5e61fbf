"""Counts and costs in real tables: held-out deviance and time, against mgcv's nb, Gamma and tw.

Both are scored by the same deviance, whose parameter is fixed here: a theta of 1 and a power of
1.5. mgcv fits an additive model, by `gam` with REML below 2,000 rows, and above that by `bam` with
`discrete=TRUE`.
"""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import xlogy
from sklearn.metrics import mean_tweedie_deviance

from benchmarks import Array
from benchmarks.cases import Table
from benchmarks.responses import OURS, Case, ask_r, compare, cross_predict, race
from jacobi_nb import SmoothRegressor

RESULTS = Path(__file__).parent / "results" / "families.csv"
DEVELOPMENT = {
    "negative_binomial": [
        Table(
            "boat trips",
            "AER/RecreationDemand",
            "trips ~ quality + ski + income + costC + costS + costH",
        ),
        Table(
            "doctor visits",
            "AER/DoctorVisits",
            "visits ~ gender + age + income + illness + reduced + health",
        ),
        Table("absences", "MASS/quine", "Days ~ Eth + Sex + Age + Lrn"),
        Table("articles", "pscl/bioChemists", "art ~ fem + mar + kid5 + phd + ment"),
        Table(
            "office visits",
            "AER/NMES1988",
            "visits ~ health + chronic + age + gender + school + income + insurance",
        ),
    ],
    "gamma": [
        Table("ozone", "datasets/airquality", "Ozone ~ Solar.R + Wind + Temp"),
        Table(
            "house prices",
            "Ecdat/Housing",
            "price ~ lotsize + bedrooms + stories + airco + prefarea",
        ),
        Table("Ontario wages", "carData/SLID", "wages ~ education + age + sex + language"),
    ],
    "tweedie": [
        Table(
            "medical costs",
            "Ecdat/MedExp",
            "med ~ lc + physlim + ndisease + health + linc + age + sex",
        ),
        Table("earnings", "MatchIt/lalonde", "re78 ~ treat + age + educ + race + re74 + re75"),
        Table(
            "card spending",
            "AER/CreditCard",
            "expenditure ~ reports + age + income + owner + months + active",
        ),
    ],
}
HELD_OUT = {
    "negative_binomial": [
        Table("days in hospital", "COUNT/medpar", "los ~ hmo + white + died + age80 + type"),
        Table(
            "admissions",
            "AER/NMES1988",
            "hospital ~ health + chronic + adl + age + gender + income",
        ),
        Table(
            "affairs",
            "AER/Affairs",
            "affairs ~ gender + age + yearsmarried + religiousness + rating",
        ),
    ],
    "gamma": [
        Table(
            "salaries", "ISLR/Hitters", "Salary ~ Hits + Walks + Years + CHits + PutOuts + Division"
        ),
        Table(
            "computers",
            "Ecdat/Computers",
            "price ~ speed + hd + ram + screen + cd + premium + trend",
        ),
        Table(
            "Saratoga",
            "mosaicData/SaratogaHouses",
            "price ~ lotSize + age + landValue + livingArea + bathrooms + centralAir",
        ),
    ],
    "tweedie": [
        Table(
            "tobacco",
            "Ecdat/Tobacco",
            "stobacco ~ occupation + region + nkids + nadults + lnx + age",
        ),
        Table("hours", "AER/PSID1976", "hours ~ youngkids + age + education + hwage + experience"),
        Table(
            "gifts",
            "wooldridge/charity",
            "gift ~ resplast + weekslast + propresp + mailsyear + avggift",
        ),
    ],
}
CASES = [
    Case(table, group is HELD_OUT, loss)
    for group in (DEVELOPMENT, HELD_OUT)
    for loss, tables in group.items()
    for table in tables
]


def deviance(loss: str, y: Array, mean: Array) -> float:
    """The mean deviance of the family that this loss names."""
    if loss == "negative_binomial":
        return float(2 * np.mean(xlogy(y, y / mean) - xlogy(y + 1, (y + 1) / (mean + 1))))
    return float(mean_tweedie_deviance(y, mean, power=2 if loss == "gamma" else 1.5))


def measure(case: Case, method: str) -> dict[str, float]:
    def predict(X: pd.DataFrame, y: Array, X_test: pd.DataFrame) -> Array:
        return np.asarray(SmoothRegressor(loss=case.loss, progress=False).fit(X, y).predict(X_test))

    X, y = case.table.load()
    answer = cross_predict(predict, X, y) if method == OURS else ask_r(case.loss, X, y)
    if answer is None:
        return {}
    return {"loss": deviance(case.loss, y, answer.predictions.ravel()), "seconds": answer.seconds}


if __name__ == "__main__":
    print(
        compare(race(CASES, ["mgcv"], measure, RESULTS, __doc__), "mgcv").to_string(
            float_format="{:.3g}".format
        )
    )
