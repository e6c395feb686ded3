"""Cross-validation of penalized paths over alpha, `l1_ratio` and relaxation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from riata._solve import PathOptions, solve_path
from riata._threads import Run
from riata._types import Floats
from riata.moments import Source
from riata.path import Path
from riata.selection.cross_validation import CrossValidation, FoldErrors
from riata.selection.grid import MOST_GROWTHS, further_alphas, warn_if_at_edge
from riata.selection.support import blend, unpenalized, with_deviance

# Fits a path. Estimators with a first stage put it here, so that it is refitted in each fold.
PathSolver = Callable[[Source, PathOptions], Path]


def relaxed(
    source: Source, path: Path, options: PathOptions, shares: Sequence[float]
) -> list[Path]:
    refitted = unpenalized(source, path, options) if any(shares) else path
    return [blend(path, refitted, share) for share in shares]


def relaxed_at(source: Source, path: Path, options: PathOptions, share: float) -> Path:
    return with_deviance(relaxed(source, path, options, [share])[0], source) if share else path


def continued(options: PathOptions, path: Path | None, alphas: Floats) -> PathOptions:
    """Options for these alphas, starting where `path` ended."""
    start = None if path is None else path._dense(len(path) - 1, len(path))[0].T
    return replace(options, alphas=alphas, warm_start=start)


@dataclass(frozen=True)
class Search:
    """Curves are l1 ratios x shares of relaxation x alphas."""

    alphas: Floats  # l1 ratios x alphas, descending.
    errors: FoldErrors
    mean: Floats
    standard_error: Floats
    variant: tuple[int, int]
    best: int
    one_se: int
    path: Path  # Of the chosen variant, on all the rows.


def _extend(
    cv: CrossValidation,
    solve: PathSolver,
    variants: list[PathOptions],
    shares: Sequence[float],
    alphas: Floats,
    earlier: FoldErrors | None,
) -> FoldErrors:
    def fit(fold: int, source: Source, run: Run) -> list[Path]:
        paths = []
        for position, (variant, values) in enumerate(zip(variants, alphas, strict=True)):
            before = (
                None
                if earlier is None or shares[0]
                else earlier.paths[fold][position * len(shares)]
            )
            options = replace(continued(variant, before, values), run=run)
            paths += relaxed(source, solve(source, options), options, shares)
        return paths

    errors = cv.evaluate(fit)
    return errors if earlier is None else earlier.followed_by(errors)


def search_paths(
    cv: CrossValidation,
    variants: list[PathOptions],
    shares: Sequence[float],
    solve: PathSolver = solve_path,
) -> Search:
    """`variants` differ in their l1 ratio."""
    given = variants[0].alphas
    if given is not None:
        variants = [replace(variant, alphas=np.sort(given)[::-1].copy()) for variant in variants]
    is_automatic = given is None and variants[0].eps is None
    # Only the paths on all rows are kept, so only they need a duality gap.
    wholes = [replace(variant, duality_gap=True) for variant in variants]
    paths = [solve(cv.whole, variant) for variant in wholes]
    further, errors = np.array([path.alphas for path in paths]), None
    for growth in range(MOST_GROWTHS + 1):
        errors = _extend(cv, solve, variants, shares, further, errors)
        curves = errors.error[..., 0].reshape(len(errors.error), len(variants), len(shares), -1)
        mean, standard_error = cv.mean_and_standard_error(curves)
        ratio, share, best = map(int, np.unravel_index(np.argmin(mean), mean.shape))
        more = further_alphas(paths[ratio], best) if is_automatic else None
        if more is None or growth == MOST_GROWTHS:
            break
        steps = np.arange(1, len(more) + 1)
        further = np.array(
            [path.alphas[-1] * (path.alphas[-1] / path.alphas[-2]) ** steps for path in paths]
        )
        paths = [
            path._followed_by(solve(cv.whole, continued(variant, path, values)))
            for path, variant, values in zip(paths, wholes, further, strict=True)
        ]
    path = paths[ratio]
    if not is_automatic:
        warn_if_at_edge(path.alphas, best, is_null=path.df[best] == 0)
    curve = mean[ratio, share]
    one_se = int(np.argmax(curve <= curve[best] + standard_error[ratio, share, best]))
    assert errors is not None
    return Search(
        np.array([path.alphas for path in paths]),
        errors,
        mean,
        standard_error,
        (ratio, share),
        best,
        one_se,
        relaxed_at(cv.whole, path, variants[ratio], shares[share]),
    )
