"""Bridge regression: a penalty of any power."""

from dataclasses import field

import numpy as np

from riata._scalars import as_count, as_size
from riata._solve import DEFAULT_MAX_ITER, DEFAULT_TOL, warn_not_converged
from riata._threads import Run, thread_count
from riata.estimators.base import (
    Fitted,
    FromMoments,
    Penalized,
    one_target,
    parameters,
    point_of,
)
from riata.estimators.bridge_problem import BridgeProblem
from riata.estimators.scores import Regressor
from riata.moments import Source
from riata.selection.sources import reduced
from riata.selection.support import with_deviance


@parameters
class Bridge(Regressor, FromMoments, Penalized):
    """Minimizes `RSS / (2 * n) + alpha * sum(abs(coef)**power)`.

    Above a power of 1 it is convex, and selects nothing. Below 1 it selects and is not convex: the
    result is a local minimum, the best of those reached from four lasso starts. Other parameters
    and attributes are those of `Lasso`.

    Examples
    --------
    >>> import riata
    >>> riata.Bridge(0.625, 2).fit([[0], [1], [2], [3]], [0, 2, 4, 6]).coef_.round(6)
    array([1.])
    """

    alpha: float = field(default=1.0, kw_only=False)
    power: float = field(default=1.5, kw_only=False)
    tol: float = DEFAULT_TOL
    max_iter: int = DEFAULT_MAX_ITER

    def _fit(self, source: Source) -> Fitted:
        alpha, tol = as_size(self.alpha, "alpha"), as_size(self.tol, "tol", positive=True)
        run = Run(thread_count(self.n_jobs, source.work))
        source = reduced(one_target(source, type(self).__name__), run)
        problem = BridgeProblem(
            source,
            self._model_options(source),
            alpha,
            as_size(self.power, "power", positive=True),
            run,
            tol,
        )
        x, steps = problem.solve(as_count(self.max_iter, "max_iter"))
        certificate = problem.certificate(x)
        if certificate > tol:
            warn_not_converged(
                f"Bridge did not converge: the certificate is {certificate:.3g}, "
                f"and tol is {tol:.3g}"
            )
        intercept = problem.null._solutions["intercept"] - (
            problem.mean @ x if self.fit_intercept else 0
        )
        path = with_deviance(
            problem.null._with_coef(np.arange(len(x)), (problem.prior + x)[None, None], intercept),
            source,
        )
        return {
            **point_of(path, 0),
            "alpha_": alpha,
            "df_": int(np.count_nonzero(x)),
            "certificate_": certificate,
            "converged_": certificate <= tol,
            "n_iter_": max(steps, 1),
        }
