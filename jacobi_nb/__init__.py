"""Nonparametric regression with tensor-product bases.

Start with `SmoothRegressor` or `SmoothClassifier` for a table of observations, `ChaosRegressor` for
runs of a simulator, or `JacobiRegressor` for plain least squares. The plots need Matplotlib, so
they are imported apart, from `jacobi_nb.plots`.
"""

from importlib import metadata as _metadata

from . import (
    bases,
    datasets,
    designs,
    exceptions,
    index_sets,
    least_squares,
    polynomials,
    rates,
    risk,
    shepard,
    simulators,
    sobolev,
    stability,
    tensor,
)
from .bases import Basis, BSpline, Jacobi, Trigonometric
from .core import limits as limits
from .estimators.chaos_regression import ChaosRegressor
from .estimators.classification import JacobiClassifier
from .estimators.features import TensorFeatures
from .estimators.regression import JacobiRegressor, TensorRegressor
from .estimators.shepard_regression import ShepardJacobiRegressor, ShepardRegressor
from .estimators.smooth_classification import SmoothClassifier
from .estimators.smooth_regression import SmoothRegressor
from .estimators.smooth_survival import SmoothSurvival
from .exceptions import (
    ColumnNamesWarning,
    ConfoundingWarning,
    ConvergenceWarning,
    DataConversionWarning,
    DegreeCappedWarning,
    ExtrapolationWarning,
    IdentifierWarning,
    JacobiWarning,
    RankWarning,
    SensitivityWarning,
    ShapeWarning,
    StabilityWarning,
    SuspectRunWarning,
    UnseenLevelWarning,
    WeightingWarning,
)
from .inference.certificate import Certificate
from .reporting.summary import Summary
from .schema.loading import load

try:
    __version__ = _metadata.version(__name__)
except _metadata.PackageNotFoundError:  # A checkout that has not been installed.
    __version__ = "0+unknown"

__all__ = [
    # Estimators
    "ChaosRegressor",
    "JacobiClassifier",
    "JacobiRegressor",
    "ShepardJacobiRegressor",
    "ShepardRegressor",
    "SmoothClassifier",
    "SmoothRegressor",
    "SmoothSurvival",
    "TensorFeatures",
    "TensorRegressor",
    "load",
    # Bases
    "BSpline",
    "Basis",
    "Jacobi",
    "Trigonometric",
    # What a fitted model reports
    "Certificate",
    "Summary",
    # Warnings
    "ColumnNamesWarning",
    "ConfoundingWarning",
    "ConvergenceWarning",
    "DataConversionWarning",
    "DegreeCappedWarning",
    "ExtrapolationWarning",
    "IdentifierWarning",
    "JacobiWarning",
    "RankWarning",
    "SensitivityWarning",
    "ShapeWarning",
    "StabilityWarning",
    "SuspectRunWarning",
    "UnseenLevelWarning",
    "WeightingWarning",
    # Modules
    "bases",
    "datasets",
    "designs",
    "exceptions",
    "index_sets",
    "least_squares",
    "polynomials",
    "rates",
    "risk",
    "shepard",
    "simulators",
    "sobolev",
    "stability",
    "tensor",
]
