"""Regularized linear models, exact at their defaults and fast."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sklearn.exceptions import ConvergenceWarning as ConvergenceWarning

    from riata import conventions as conventions
    from riata import operators as operators
    from riata import plot as plot
    from riata._core import instruction_set as instruction_set
    from riata._schema import UnseenLevelWarning as UnseenLevelWarning
    from riata.estimators.adaptive import AdaptiveLasso as AdaptiveLasso
    from riata.estimators.adaptive import AdaptiveLassoCV as AdaptiveLassoCV
    from riata.estimators.adaptive import NonNegativeGarrote as NonNegativeGarrote
    from riata.estimators.best_subset import BestSubset as BestSubset
    from riata.estimators.bridge import Bridge as Bridge
    from riata.estimators.cox import CoxRegressor as CoxRegressor
    from riata.estimators.cox import CoxRegressorCV as CoxRegressorCV
    from riata.estimators.criterion import ElasticNetIC as ElasticNetIC
    from riata.estimators.criterion import LassoIC as LassoIC
    from riata.estimators.elastic_net import ElasticNet as ElasticNet
    from riata.estimators.elastic_net import Lasso as Lasso
    from riata.estimators.elastic_net_cv import ElasticNetCV as ElasticNetCV
    from riata.estimators.elastic_net_cv import LassoCV as LassoCV
    from riata.estimators.glm import GLMClassifier as GLMClassifier
    from riata.estimators.glm import GLMClassifierCV as GLMClassifierCV
    from riata.estimators.glm import GLMRegressor as GLMRegressor
    from riata.estimators.glm import GLMRegressorCV as GLMRegressorCV
    from riata.estimators.rescaled import RescaledLasso as RescaledLasso
    from riata.estimators.ridge import Ridge as Ridge
    from riata.estimators.ridge_cv import RidgeCV as RidgeCV
    from riata.fitting import fit_path as fit_path
    from riata.inverse.tikhonov import TikhonovFit as TikhonovFit
    from riata.inverse.tikhonov import tikhonov as tikhonov
    from riata.model import Model as Model
    from riata.model import get_include as get_include
    from riata.model_file import ModelFileError as ModelFileError
    from riata.model_file import load as load
    from riata.moments import Moments as Moments
    from riata.path import Path as Path
    from riata.selection.grid import GridEdgeWarning as GridEdgeWarning
    from riata.summary import Summary as Summary
    from riata.survival import concordance as concordance
    from riata.thresholding import hard_threshold as hard_threshold
    from riata.thresholding import soft_threshold as soft_threshold

__version__ = "0.1.0"

# Names load on first use, because importing scikit-learn or SciPy takes far longer than scoring.
_MODULES = ("conventions", "operators", "plot")
_NAMES = {
    "riata._core": ["instruction_set"],
    "riata._schema": ["UnseenLevelWarning"],
    "riata.estimators.adaptive": ["AdaptiveLasso", "AdaptiveLassoCV", "NonNegativeGarrote"],
    "riata.estimators.best_subset": ["BestSubset"],
    "riata.estimators.bridge": ["Bridge"],
    "riata.estimators.cox": ["CoxRegressor", "CoxRegressorCV"],
    "riata.estimators.criterion": ["ElasticNetIC", "LassoIC"],
    "riata.estimators.elastic_net": ["ElasticNet", "Lasso"],
    "riata.estimators.elastic_net_cv": ["ElasticNetCV", "LassoCV"],
    "riata.estimators.glm": ["GLMClassifier", "GLMClassifierCV", "GLMRegressor", "GLMRegressorCV"],
    "riata.estimators.rescaled": ["RescaledLasso"],
    "riata.estimators.ridge": ["Ridge"],
    "riata.estimators.ridge_cv": ["RidgeCV"],
    "riata.fitting": ["fit_path"],
    "riata.inverse.tikhonov": ["TikhonovFit", "tikhonov"],
    "riata.model": ["Model", "get_include"],
    "riata.model_file": ["ModelFileError", "load"],
    "riata.moments": ["Moments"],
    "riata.path": ["Path"],
    "riata.selection.grid": ["GridEdgeWarning"],
    "riata.summary": ["Summary"],
    "riata.survival": ["concordance"],
    "riata.thresholding": ["hard_threshold", "soft_threshold"],
    "sklearn.exceptions": ["ConvergenceWarning"],
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names}

if not TYPE_CHECKING:
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        if name in _MODULES:
            return import_module(f"riata.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module 'riata' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(_HOMES[name]), name)
        return value


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
