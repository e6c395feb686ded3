"""Choosing a point of a path by an information criterion."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from riata._solve import PathOptions, solve_path
from riata._types import Floats
from riata.moments import Source
from riata.path import Path
from riata.selection.criteria import complexity, least_squares_noise, sample_size, selected_noise
from riata.selection.grid import MOST_GROWTHS, further_alphas, warn_if_at_edge
from riata.selection.search import continued


@dataclass(frozen=True)
class Criterion:
    path: Path
    df: Floats
    values: Floats
    best: int
    noise_variance: float


class Scorer:
    """Scores the points of a path. A Gaussian deviance is divided by the noise variance."""

    def __init__(
        self, source: Source, options: PathOptions, name: str, noise_variance: float | None
    ) -> None:
        self.source, self.options, self.name, self.given = source, options, name, noise_variance
        self.rows = sample_size(source)
        self.has_dispersion = options.family.name in ("gaussian", "gamma", "tweedie", "huber")
        is_needed = options.family.name == "gaussian" and noise_variance is None
        self.noise = least_squares_noise(source, options.model, options.run) if is_needed else None

    def values(
        self, unexplained: Floats, null: float, df: Floats, pilot: str = "aicc"
    ) -> tuple[Floats, float]:
        """The criterion and the noise variance, from shares of the null model's mean deviance.

        `pilot` picks the model that estimates the noise, where least squares cannot.
        """
        counted = df + (self.options.model.fit_intercept and self.options.family.name != "cox")
        rows, features, noise = self.rows, self.source.n_features, self.given or 1.0
        if self.has_dispersion and self.given is None:
            charge = complexity(pilot, counted + 1, rows, features)
            noise = null * (self.noise or selected_noise(unexplained, counted, rows, charge))
        misfit = rows * unexplained * (null / noise if null > 0 else 0.0)
        return misfit + complexity(self.name, counted, rows, features), noise

    def __call__(self, path: Path, df: Floats) -> Criterion:
        values, noise = self.values(
            1 - path.deviance_explained, float(path._solutions["null_deviance"][0, 0]), df
        )
        return Criterion(path, df, values, int(np.argmin(values)), noise)


def search_by_criterion(score: Scorer, df_of: Callable[[Path], Floats]) -> Criterion:
    source, options = score.source, score.options
    if options.alphas is not None:
        options = replace(options, alphas=np.sort(options.alphas)[::-1].copy())
    path = solve_path(source, options)
    found = score(path, df_of(path))
    if options.alphas is not None or options.eps is not None:
        warn_if_at_edge(path.alphas, found.best, is_null=path.df[found.best] == 0)
        return found
    for _ in range(MOST_GROWTHS):
        more = further_alphas(found.path, found.best)
        if more is None:
            break
        path = solve_path(source, continued(options, found.path, more))
        found = score(found.path._followed_by(path), np.append(found.df, df_of(path)))
    return found
