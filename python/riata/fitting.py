"""The function that fits a path."""

from numpy.typing import ArrayLike

from riata._inputs import make_model_options
from riata._response import read_problem
from riata._schema import PerColumn
from riata._solve import DEFAULT_MAX_ITER, DEFAULT_TOL, make_path_options, solve_path
from riata._types import MatrixLike
from riata.families import DEFAULT_POWER, DEFAULT_THRESHOLD
from riata.path import Path


def fit_path(
    X: MatrixLike,
    y: ArrayLike | None = None,
    family: str = "gaussian",
    l1_ratio: float = 1.0,
    alphas: int | ArrayLike = 100,
    sample_weight: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    penalty_factor: PerColumn = None,
    prior_mean: PerColumn = None,
    lower: PerColumn = None,
    upper: PerColumn = None,
    fit_intercept: bool = True,
    standardize: bool = False,
    n_jobs: int | None = None,
    *,
    positive: bool = False,
    eps: float | None = None,
    tol: float = DEFAULT_TOL,
    max_iter: int = DEFAULT_MAX_ITER,
    power: float = DEFAULT_POWER,
    threshold: float = DEFAULT_THRESHOLD,
    ties: str = "efron",
    strata: ArrayLike | None = None,
) -> Path:
    """Fit the lasso or the elastic net at many values of alpha.

    With weights w, penalty factors f, prior mean m and r = `l1_ratio`, each solution minimizes::

        sum(w * (y - intercept - X @ coef - offset)**2) / (2 * sum(w))
            + alpha * sum(f * (r * abs(coef - m) + (1 - r) / 2 * (coef - m)**2))

    Parameters
    ----------
    X : array, sparse matrix or data frame of shape (n, p), or Moments
        It is never modified. String and categorical columns become one indicator per level.
    y : array of shape (n,) or (n, targets)
        Gaussian targets are fitted independently, on the same alphas. Classifying families take any
        labels. For "cox", the columns are time and event, or start, stop and event.
    family : str
        "gaussian", "binomial", "multinomial", "poisson", "gamma", "tweedie", "huber",
        "squared_hinge" or "cox". Its loss takes the place of half the squared residual.
    l1_ratio : float
        From 0 (ridge) to 1 (lasso).
    alphas : int or array
        A count, for a grid that is log-spaced down from the smallest alpha at which no penalized
        coefficient moves; or the values, in any order.
    sample_weight, offset : arrays of shape (n,), optional
    penalty_factor, prior_mean, lower, upper : numbers, arrays or dicts, optional
        A value for all, one per column or per coefficient, or a dict by name. Penalty factors are
        used as given, and may be zero.
    fit_intercept : bool
        The intercept is never penalized.
    standardize : bool
        Penalize each coefficient times its column's weighted standard deviation. Results, bounds
        and the prior mean stay in the original units.
    n_jobs : int, optional
        The most threads to use. By default, all usable cores, or one inside a joblib or Dask
        worker.
    positive : bool
        Raise `lower` to zero.
    eps : float, optional
        The end of an automatic grid as a share of its start. By default 1e-3, or less where the
        units of the columns or of y call for it.
    tol : float
        The bound on `Path.certificate`.
    max_iter : int
        The most rounds for each alpha. A round revises the support and solves on it.
    power : float
        Tweedie's variance power, from 1 to 2.
    threshold : float
        Where Huber's loss turns linear, in units of a robust scale of the residuals.
    ties : "efron" or "breslow"
    strata : array of shape (n,), optional
        Labels of Cox's strata.

    Examples
    --------
    >>> import riata
    >>> X = [[0, 1], [1, 0], [2, 2], [3, 1]]
    >>> riata.fit_path(X, [0, 2, 4, 6], alphas=[2.5, 0.5, 0]).coef.round(6) + 0
    array([[0. , 0. ],
           [1.6, 0. ],
           [2. , 0. ]])
    """
    source, loss = read_problem(
        family,
        X,
        y,
        sample_weight,
        offset,
        n_jobs,
        power=power,
        threshold=threshold,
        ties=ties,
        strata=strata,
    )
    model = make_model_options(
        source.schema,
        penalty_factor=penalty_factor,
        prior_mean=prior_mean,
        lower=lower,
        upper=upper,
        positive=positive,
        fit_intercept=fit_intercept,
        standardize=standardize,
    )
    options = make_path_options(
        source,
        model,
        l1_ratio=l1_ratio,
        alphas=alphas,
        eps=eps,
        tol=tol,
        max_iter=max_iter,
        n_jobs=n_jobs,
        family=loss,
    )
    return solve_path(source, options)
