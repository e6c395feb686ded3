"""The one cross-validation driver. It knows nothing of penalties or losses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from riata import _core
from riata._arrays import is_sparse
from riata._inputs import Data
from riata._threads import Run
from riata._types import Floats
from riata.model import apply_link
from riata.moments import Moments, Source, merge, moments_by_group
from riata.path import Path
from riata.selection.folds import Folds
from riata.selection.parallel import Progress, map_folds
from riata.selection.scoring import held_out_deviance, negated_scores

# Fits every variant of a model to one fold's training rows. Each path has the same length.
FoldFitter = Callable[[int, Source, Run], list[Path]]

# The parts' moments are kept while they take no more room than this many copies of X, or than this
# many entries.
_MOST_MOMENT_COPIES = 3.0
_FEW_MOMENT_ENTRIES = 2**22


@dataclass(frozen=True)
class FoldErrors:
    """Each array is folds x variants x alphas x targets."""

    deviance: Floats
    error: Floats  # The deviance, or minus the score.
    paths: list[list[Path]]

    def followed_by(self, other: "FoldErrors") -> "FoldErrors":
        paths = [
            [first._followed_by(second) for first, second in zip(*pair, strict=True)]
            for pair in zip(self.paths, other.paths, strict=True)
        ]
        pairs = ((self.deviance, other.deviance), (self.error, other.error))
        deviance, error = (np.concatenate(pair, axis=2) for pair in pairs)
        return FoldErrors(deviance, error, paths)


def _moments_pay(data: Data, folds: Folds) -> bool:
    parts, entries = folds.train.shape[1], folds.train.shape[1] * data.n_features**2
    room = _MOST_MOMENT_COPIES * data.x.size
    return bool(
        data.n_features <= min(data.n_rows, _core.MOST_MOMENT_COLUMNS)
        and parts <= min(2 * len(folds) + 2, 64)
        and max(folds.train.max(), folds.test.max()) <= 1
        and entries <= (room if is_sparse(data.x) else max(room, _FEW_MOMENT_ENTRIES))
    )


class CrossValidation:
    """Tall Gaussian data is read once, for the moments of each part. Other folds are the whole
    data under weights that are zero outside them, so X is never copied."""

    def __init__(
        self,
        data: Data | None,
        folds: Folds,
        parts: list[Moments] | None,
        scoring: Any,
        run: Run,
        progress: Progress,
    ) -> None:
        self.data, self.folds, self.parts = data, folds, parts
        self.scoring, self.run, self.progress = scoring, run, progress
        if parts is not None:
            self.whole: Source = merge(parts)
            self.parts = [
                part.aligned(self.whole.schema, self.whole.target_names) for part in parts
            ]
            part_weights = np.array([part.total_weight for part in parts])
        elif data is not None:
            self.whole = data
            part_weights = np.bincount(folds.parts, data.sample_weight)
        self.weights: Floats = folds.test @ part_weights
        if not np.all(folds.train @ part_weights > 0) or not self.weights.any():
            raise ValueError(
                "A fold has no training row with a positive weight, or none has a test row"
            )
        # A fold whose test rows have no weight says nothing.
        self.used = np.flatnonzero(self.weights)
        self.weights = self.weights[self.used]

    @classmethod
    def of_rows(
        cls, data: Data, folds: Folds, scoring: Any, run: Run, progress: Progress, *, gaussian: bool
    ) -> "CrossValidation":
        by_moments = gaussian and _moments_pay(data, folds)
        parts = (
            moments_by_group(data, folds.parts, folds.train.shape[1], run) if by_moments else None
        )
        return cls(data, folds, parts, scoring, run, progress)

    @classmethod
    def of_moments(
        cls, parts: Sequence[Moments], scoring: Any, run: Run, progress: Progress
    ) -> "CrossValidation":
        if scoring not in (None, "neg_mean_squared_error"):
            raise ValueError("Moments give only the squared error, so scoring must be None")
        if sum(part.n_rows > 0 for part in parts) < 2:
            raise ValueError(
                "Cross-validation needs the moments of at least two folds that have rows"
            )
        test = np.identity(len(parts), np.int32)
        return cls(
            None, Folds(np.empty(0, np.int32), 1 - test, test), list(parts), None, run, progress
        )

    def _merged(self, uses: Any) -> Moments:
        return merge(part for part, used in zip(self.parts or (), uses, strict=True) if used)

    def _row_weights(self, uses: Any) -> Floats:
        assert self.data is not None
        weights: Floats = uses[self.folds.parts] * self.data.weights
        return weights

    def _run_fold(
        self, fit: FoldFitter, position: int, run: Run
    ) -> tuple[list[Floats], list[Floats], list[Path]]:
        train, test = self.folds.train[self.used[position]], self.folds.test[self.used[position]]
        data = self.data
        if self.parts is not None:
            training, held_out = self._merged(train), self._merged(test)
            paths = fit(position, training, run)
            deviance = [
                held_out.mean_squared_error(
                    *path._compact(), path._solutions["intercept"], training
                )
                for path in paths
            ]
        elif data is not None:
            weights = self._row_weights(train)
            paths = fit(position, replace(data, sample_weight=weights), run)
            deviance = [
                held_out_deviance(path, data, weights, self._row_weights(test)) for path in paths
            ]
        if self.scoring is None or data is None:
            return deviance, deviance, paths
        return (
            deviance,
            [negated_scores(self.scoring, path, data, self._row_weights(test)) for path in paths],
            paths,
        )

    def evaluate(self, fit: FoldFitter) -> FoldErrors:
        results = map_folds(
            lambda position, run: self._run_fold(fit, position, run),
            len(self.used),
            self.run.threads,
            self.progress,
        )
        deviance, error, paths = zip(*results, strict=True)
        if np.isnan(error).any():
            raise ValueError("The score is NaN on some fold, so the folds cannot be compared")
        return FoldErrors(np.array(deviance), np.array(error), list(paths))

    def mean_and_standard_error(self, errors: Floats) -> tuple[Floats, Floats]:
        """Over the folds, each by the weight of its test rows."""
        mean = np.average(errors, axis=0, weights=self.weights)
        with np.errstate(invalid="ignore"):
            variance = np.average((errors - mean) ** 2, axis=0, weights=self.weights)
        return mean, np.sqrt(variance / max(len(errors) - 1, 1))

    def out_of_fold_predictions(self, errors: FoldErrors, variant: int, index: int) -> Floats:
        """The mean over the folds that tested each row, or NaN if none did."""
        data = self.data
        if data is None:
            raise ValueError("Out-of-fold predictions need the rows, which moments do not have")
        sums = np.zeros((len(data.y), errors.paths[0][variant]._solutions["intercept"].shape[1]))
        counts = np.zeros((len(data.y), 1))
        for fold, paths in zip(self.used, errors.paths, strict=True):
            rows, model = (
                np.flatnonzero(self.folds.test[fold][self.folds.parts]),
                paths[variant].model(index),
            )
            linear = model.decision_function(data.x, data.offset, n_jobs=self.run.threads)
            sums[rows] += apply_link(model.link, linear.reshape(len(sums), -1)[rows])
            counts[rows] += 1
        predictions = sums / np.where(counts > 0, counts, np.nan)
        return predictions[:, 0] if predictions.shape[1] == 1 else predictions
