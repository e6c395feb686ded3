"""The lasso and the elastic net with alpha chosen by cross-validation."""

from collections.abc import Sequence

from riata.estimators.base import Fitted, one_target, parameters
from riata.estimators.cross_validated import GaussianCV, PathCV
from riata.estimators.scores import Regressor
from riata.selection.cross_validation import CrossValidation


@parameters
class LassoCV(Regressor, GaussianCV, PathCV):
    """The lasso, with alpha chosen by cross-validation.

    The objective, and the parameters that are not listed here, are those of `riata.fit_path`.
    Centring and scaling come from each training fold alone.

    Parameters
    ----------
    alphas : int or array
        A count gives an automatic grid, which grows until its best alpha is inside it or the path
        ends. Given values, or a given `eps`, warn if the best is at an end.
    cv : int, splitter or iterable of splits, optional
        A number of folds, 5 by default. They are shuffled with a fixed seed.
    scoring : str or callable, optional
        A scikit-learn scorer. The default is the mean squared error.
    rule : "min" or "1se"
        The least error, or the largest alpha within one standard error of it.
    relax : bool, float or list of float
        How far to go towards a refit with no penalty. True tries 0, 0.25, 0.5, 0.75 and 1.
    keep_predictions : bool
        Set `oof_predictions_`.
    progress : bool, optional
        Show a bar. By default it appears after two seconds, on a terminal or in a notebook.

    Attributes
    ----------
    alpha_, alpha_min_, alpha_1se_ : float
        The choice under `rule`, and under each rule.
    alphas_ : ndarray of shape (k,)
        Descending.
    cv_mean_, cv_se_ : ndarray of shape (k,)
        The error, or minus the score, and its standard error. Folds count by their weight.
    mse_path_ : ndarray of shape (k, folds)
    path_ : Path
        On all the rows.
    relax_ : float
    oof_predictions_ : ndarray of shape (n,)
        Each row's prediction at `alpha_` from the folds that left it out.

    Examples
    --------
    >>> import numpy as np, riata
    >>> X = np.random.default_rng(0).normal(size=(100, 5))
    >>> riata.LassoCV(rule="1se").fit(X, 3 * X[:, 0] + np.cos(np.arange(100))).coef_.nonzero()
    (array([0]),)
    """

    def _validate(self, cv: CrossValidation) -> Fitted:
        cv.whole = one_target(cv.whole, type(self).__name__)
        return self._search(cv)


@parameters
class ElasticNetCV(LassoCV):
    """The elastic net, with alpha and perhaps `l1_ratio` chosen by cross-validation.

    Everything else is as in `LassoCV`.

    Parameters
    ----------
    l1_ratio : float or list of float
        With several, `alphas_`, `cv_mean_`, `cv_se_` and `mse_path_` gain a first axis for them.

    Attributes
    ----------
    l1_ratio_ : float
    """

    l1_ratio: float | Sequence[float] = 0.5
