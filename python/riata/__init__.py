"""Regularized linear models, exact at their defaults and fast."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sklearn.exceptions import ConvergenceWarning as ConvergenceWarning

    from riata._core import instruction_set as instruction_set
    from riata.estimators.elastic_net import ElasticNet as ElasticNet
    from riata.estimators.elastic_net import Lasso as Lasso
    from riata.path import Path as Path
    from riata.path import fit_path as fit_path

__version__ = "0.1.0"

# Names load on first use, because importing scikit-learn or SciPy takes far longer than scoring.
_HOMES = {
    "ConvergenceWarning": "sklearn.exceptions",
    "ElasticNet": "riata.estimators.elastic_net",
    "Lasso": "riata.estimators.elastic_net",
    "Path": "riata.path",
    "fit_path": "riata.path",
    "instruction_set": "riata._core",
}
__all__ = list(_HOMES)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'riata' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(_HOMES[name]), name)
        return value


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
