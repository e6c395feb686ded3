"""Ridge at any number of alphas from one decomposition.

Alphas are on the scale of `Ridge`. Inside, the loss is a weighted mean, so they are divided by the
sum of the weights.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from riata import _core
from riata._arrays import as_dense, is_sparse
from riata._inputs import Data, ModelOptions
from riata._modes import RESOLUTION, Modes, modes_of_products, product
from riata._solve import DEFAULT_TOL
from riata._threads import Run
from riata._types import Floats, Matrix
from riata.moments import Source, moments_of
from riata.path import Path, path_of

# A decomposition keeps about ten digits for alphas within this factor of the one it is made at.
_BAND = 1e6
# The n x n form cannot be equilibrated, so with columns of very unequal size the p x p form is
# taken while its decomposition needs no more than some tens of seconds.
_MOST_DUAL_SIZE_RATIO = 1e8
_MOST_SPARE_COLUMNS = 5000
_BLOCK_ENTRIES = 2**19
# Up to this condition number a decomposition keeps 12 digits.
_HARMLESS_CONDITION = 2e3
# Above this ratio of mean² to variance, centring after a product would lose digits.
_MOST_IMPLICIT_RATIO = 16.0


class Spectrum(ABC):
    """One ridge problem, ready to be solved at any alpha."""

    def __init__(self, source: Source, model: ModelOptions, run: Run) -> None:
        self.source, self.model, self.run = source, model, run
        self.weight = source.total_weight
        prior = model.prior_mean
        self.prior = np.zeros(source.n_features) if prior is None else prior

    x_mean: Floats  # These two are zero where there is no intercept.
    y_mean: Floats
    null_loss: Floats  # Of the intercept-only model.
    sizes: Floats  # For each penalized column, its sum of squares over its penalty.

    @abstractmethod
    def bands(self, alphas: Floats) -> list[tuple[NDArray[np.bool_], Modes]]:
        """Decompositions, each with a mask of the alphas that it serves."""

    @abstractmethod
    def _steps(self, modes: Modes, alphas: Floats) -> Floats:
        """Coefficients less the prior mean."""

    @abstractmethod
    def _leave_one_out(self, data: Data, modes: Modes, alphas: Floats) -> Floats: ...

    @abstractmethod
    def _violations(self, steps: Floats, alphas: Floats) -> Floats: ...

    def has_all_digits(self, alphas: Floats) -> bool:
        """Whether `path` is known to be as accurate here as a direct solve."""
        return False

    def _by_band(self, alphas: Floats, evaluate: Callable[[Modes, Floats], Floats]) -> Floats:
        parts = [
            (mask, evaluate(modes, alphas[mask] / self.weight))
            for mask, modes in self.bands(alphas)
        ]
        result = np.empty((len(alphas), *parts[0][1].shape[1:]))
        for mask, part in parts:
            result[mask] = part
        return result

    def limits(self) -> tuple[float, float]:
        """The least and the largest alpha at which some direction is half shrunk."""
        if self.sizes.size == 0:
            return 1.0, 1.0
        middle = self.weight * np.sqrt(self.sizes.min() * self.sizes.max())
        turns = np.concatenate([self.bands(np.array([middle]))[0][1].turning_points(), self.sizes])
        return self.weight * float(turns.min()), self.weight * float(turns.max())

    def df(self, alphas: Floats) -> Floats:
        return self._by_band(alphas, Modes.df)

    def loss(self, alphas: Floats) -> Floats:
        """The weighted mean of the squared residuals: alphas x targets."""
        return self._by_band(alphas, Modes.loss)

    def gcv(self, alphas: Floats) -> Floats:
        rows = max(self.weight, self.source.n_rows)
        left = (1 - (self.df(alphas) + self.model.fit_intercept) / rows)[:, None]
        loss = self.loss(alphas)
        return np.divide(
            loss, left**2, out=np.full_like(loss, np.inf), where=left > RESOLUTION**0.5
        )

    def leave_one_out(self, data: Data, alphas: Floats) -> Floats:
        return self._by_band(alphas, lambda modes, scaled: self._leave_one_out(data, modes, scaled))

    def path(self, alphas: Floats, *, certified: bool = True) -> Path:
        steps = self._by_band(alphas, self._steps)
        coef = steps + self.prior
        null_loss = np.where(self.null_loss > 0, self.null_loss, 1.0)
        violations = self._violations(steps, alphas / self.weight) if certified else np.nan
        certificate = violations / np.sqrt(null_loss)
        return path_of(
            alphas,
            coef,
            self.y_mean - np.einsum("ktp,p->kt", coef, self.x_mean),
            self.source.schema,
            self.source.y_is_vector,
            df=self.df(alphas)[:, None],
            deviance_explained=(self.null_loss - self.loss(alphas)) / null_loss,
            null_deviance=self.null_loss,
            certificate=certificate,
            converged=certificate <= DEFAULT_TOL,
        )

    def _penalty_factors(self, spread: Floats) -> Floats:
        factors = (
            np.ones(len(spread)) if self.model.penalty_factor is None else self.model.penalty_factor
        )
        return factors * spread**2 if self.model.standardize else factors


class _Primal(Spectrum):
    """Works on the p x p matrices."""

    def __init__(self, source: Source, model: ModelOptions, gamma: Matrix | None, run: Run) -> None:
        super().__init__(source, model, run)
        moments = moments_of(source, run)
        varies = moments.x_spread > 0
        self.gram, cross = moments.x_covariance, moments.xy_covariance * varies[:, None]
        self.gram[~varies] = self.gram[:, ~varies] = 0
        self.x_mean, self.y_mean, self.null_loss = (
            moments.x_mean,
            moments.y_mean,
            moments.y_variance,
        )
        if not model.fit_intercept:
            self.gram += np.outer(self.x_mean, self.x_mean)
            cross = cross + np.outer(self.x_mean, self.y_mean)
            self.null_loss = self.null_loss + self.y_mean**2
            self.x_mean, self.y_mean = 0 * self.x_mean, 0 * self.y_mean
        self.cross = cross - np.einsum("ij,j->i", self.gram, self.prior)[:, None]
        self.prior_loss = self.null_loss - self.prior @ (cross + self.cross)

        roots = np.sqrt(self._penalty_factors(moments.x_spread))
        products = (
            np.identity(len(roots)) if gamma is None else as_dense(gamma.T @ gamma.astype(float))
        )
        self.penalty = products * roots * roots[:, None]
        counts = (self.gram.diagonal() > 0) & (self.penalty.diagonal() > 0)
        self.sizes = self.gram.diagonal()[counts] / self.penalty.diagonal()[counts]
        self._modes: dict[float, Modes] = {}

    def bands(self, alphas: Floats) -> list[tuple[NDArray[np.bool_], Modes]]:
        # Columns of very unequal size need several anchors. Beyond their sizes, none does better.
        low, high = np.log([self.sizes.min(), self.sizes.max()]) if self.sizes.size else (0.0, 0.0)
        count = 1 + int((high - low) / (2 * np.log(_BAND)))
        anchors = np.exp(low + (high - low) * (np.arange(count) + 0.5) / count)
        nearest = np.searchsorted(np.sqrt(anchors[:-1] * anchors[1:]), alphas / self.weight)
        for anchor in set(anchors[nearest]) - self._modes.keys():
            self._modes[anchor] = modes_of_products(
                self.gram, self.penalty, self.cross, self.prior_loss, anchor
            )
        return [(nearest == band, self._modes[anchors[band]]) for band in np.unique(nearest)]

    def _steps(self, modes: Modes, alphas: Floats) -> Floats:
        return modes.solutions(alphas)

    def _violations(self, steps: Floats, alphas: Floats) -> Floats:
        flat = steps.reshape(-1, len(self.gram))
        gradient = product(flat, self.gram).reshape(steps.shape) - self.cross.T
        gradient += alphas[:, None, None] * product(flat, self.penalty).reshape(steps.shape)
        spread = np.sqrt(self.gram.diagonal() + alphas[:, None] * self.penalty.diagonal())
        worst: Floats = np.max(
            np.abs(gradient) / np.where(spread > 0, spread, 1)[:, None, :], axis=2
        )
        return worst

    def _leave_one_out(self, data: Data, modes: Modes, alphas: Floats) -> Floats:
        if self.prior.any():
            shift = (data.x @ self.prior)[:, None]
            data = replace(data, offset=shift if data.offset is None else data.offset + shift)
        errors = _core.leave_one_out_errors(
            data,
            self.model.fit_intercept,
            modes.basis,
            modes.filters(alphas),
            modes.projections,
            self.run,
        )
        return errors.reshape(len(alphas), -1)


class _Dual(Spectrum):
    """Works on the n x n matrix of the rows' products. It needs a diagonal penalty."""

    def __init__(
        self, data: Data, model: ModelOptions, columns: tuple[Floats, Floats], run: Run
    ) -> None:
        super().__init__(data, model, run)
        mean, variance = columns
        self.data = data if data.n_rows == len(data.y) else data.take(np.flatnonzero(data.weights))
        self.x_mean = mean * model.fit_intercept
        self.squares = variance + (mean - self.x_mean) ** 2
        self.factors = self._penalty_factors(np.sqrt(variance))
        with np.errstate(divide="ignore"):
            self.inverse_factors = np.where(self.squares > 0, 1 / self.factors, 0)
        self.sizes = (self.squares * self.inverse_factors)[self.squares > 0]
        self.roots = np.sqrt(self.data.weights / self.weight)
        y = self.data.y if self.data.offset is None else self.data.y - self.data.offset
        self.y_mean = (y[0] + self.roots**2 @ (y - y[0])) * model.fit_intercept
        self.y = self.roots[:, None] * (y - self.y_mean)
        self.null_loss = np.sum(self.y**2, axis=0)
        self.is_far = self.x_mean**2 > _MOST_IMPLICIT_RATIO * variance
        if self.prior.any():
            for part, block, mean in self._blocks():
                self.y -= (self.roots * (block @ self.prior[part] - mean @ self.prior[part]))[
                    :, None
                ]
        self._modes: Modes | None = None

    def _blocks(self) -> Iterator[tuple[slice, Matrix, Floats]]:
        """Columns of X, with the means that are still to be taken off them."""
        x = self.data.x.tocsc() if is_sparse(self.data.x) else self.data.x
        is_read_in_place = is_sparse(x) or (x.dtype == float and x.flags.forc)
        width = max(256, _BLOCK_ENTRIES // x.shape[0])
        if is_read_in_place and not self.is_far.any():
            width = x.shape[1]
        for first in range(0, x.shape[1], width):
            part = slice(first, first + width)
            block, mean = x[:, part], self.x_mean[part]
            yield (
                (part, as_dense(block) - mean, 0 * mean)
                if self.is_far[part].any()
                else (part, block, mean)
            )

    def bands(self, alphas: Floats) -> list[tuple[NDArray[np.bool_], Modes]]:
        if self._modes is None:
            self._modes = self._decompose()
        return [(np.ones(len(alphas), bool), self._modes)]

    def _decompose(self) -> Modes:
        kernel = _core.row_products(
            self.data, self.model.fit_intercept, np.sqrt(self.inverse_factors), self.run
        )
        kernel = self.kernel = (
            kernel.reshape(len(self.roots), -1) * self.roots * self.roots[:, None]
        )
        if self.model.fit_intercept:
            # A negative eigenvalue sets the intercept's direction apart, to be dropped.
            kernel = kernel - (np.trace(kernel) / len(kernel) or 1.0) * np.outer(
                self.roots, self.roots
            )
        values, vectors = scipy.linalg.eigh(kernel, driver="evd", check_finite=False)
        first = int(self.model.fit_intercept)
        values, vectors = values[first:], vectors[:, first:]
        values = np.where(values > RESOLUTION / 100 * values.max(initial=0.0), values, 0)
        along = product(vectors.T, self.y)
        return Modes(
            vectors,
            values,
            np.ones(len(values)),
            np.sqrt(values)[:, None] * along,
            np.sum(self.y**2, axis=0),
            along**2,
            np.zeros(self.y.shape[1]),
        )

    def _duals(self, modes: Modes, filters: Floats) -> Floats:
        """(K + alpha I)^-1 y, of shape (alphas, targets, rows)."""
        weights = filters.T[:, None, :] * product(self.y.T, modes.basis)
        flat = product(
            weights.reshape(weights.shape[0] * weights.shape[1], len(filters)), modes.basis.T
        )
        return flat.reshape(*weights.shape[:2], len(modes.basis))

    def _correlations(self, by_row: Floats) -> Floats:
        flat = (by_row * self.roots).reshape(-1, len(self.roots))
        parts = []
        for _, block, mean in self._blocks():
            parts.append(flat @ block if is_sparse(block) else product(flat, block))
            parts[-1] -= flat.sum(axis=1)[:, None] * mean
        products = parts[0] if len(parts) == 1 else np.hstack(parts)
        return products.reshape(*by_row.shape[:2], -1)

    def _steps(self, modes: Modes, alphas: Floats) -> Floats:
        filters = modes.filters(alphas) * (modes.fit > 0)[:, None]
        return self._correlations(self._duals(modes, filters)) * self.inverse_factors

    def _violations(self, steps: Floats, alphas: Floats) -> Floats:
        # The gradient is X' times the error of the n x n system, so that error's norm bounds it.
        modes = self.bands(alphas)[0][1]
        is_seen = (modes.fit > 0)[:, None]
        duals = self._duals(modes, modes.filters(alphas) * is_seen)
        fits = product(duals.reshape(-1, len(self.roots)), self.kernel).reshape(duals.shape)
        errors = (self.y.T - fits - alphas[:, None, None] * duals).reshape(-1, len(self.roots))
        seen = product(errors, modes.basis * is_seen.T)
        worst: Floats = np.linalg.norm(seen, axis=1).reshape(duals.shape[:2])
        return worst

    def has_all_digits(self, alphas: Floats) -> bool:
        values, least = self.bands(alphas)[0][1].fit, alphas.min() / self.weight
        return bool(values.size and values.max() < _HARMLESS_CONDITION * (values.min() + least))

    def _leave_one_out(self, data: Data, modes: Modes, alphas: Floats) -> Floats:
        # A residual over one minus its leverage. Both have the factor alpha, which cancels.
        tiny = RESOLUTION * modes.fit.max(initial=0.0) or 1.0
        filters = modes.filters(np.where(alphas > 0, alphas, tiny))
        remainders = product(modes.basis**2, filters).T[:, None, :]
        errors: Floats = np.sum((self._duals(modes, filters) / remainders) ** 2, axis=2)
        return errors


def make_spectrum(source: Source, model: ModelOptions, gamma: Matrix | None, run: Run) -> Spectrum:
    _core.check_model(model, source.n_features)
    is_wide = source.n_features > source.n_rows and source.n_rows <= _core.MOST_MOMENT_COLUMNS
    if isinstance(source, Data) and is_wide and gamma is None:
        dual = _Dual(source, model, _core.column_spreads(source, run), run)
        sizes = dual.sizes if dual.sizes.size else np.ones(1)
        is_even = sizes.max() <= _MOST_DUAL_SIZE_RATIO * np.median(sizes)
        if np.isfinite(sizes).all() and (is_even or source.n_features > _MOST_SPARE_COLUMNS):
            return dual
    if source.n_features > _core.MOST_MOMENT_COLUMNS:
        raise ValueError(
            f"Choosing alpha from one decomposition is limited to {_core.MOST_MOMENT_COLUMNS} "
            "columns, or to that many rows where the penalty is diagonal and positive. "
            "ElasticNetCV(l1_ratio=0) has no such limit."
        )
    return _Primal(source, model, gamma, run)
