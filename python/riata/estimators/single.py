"""A penalized fit at one alpha, for any family."""

from dataclasses import field, replace

import numpy as np

from riata._scalars import as_flag, as_real, as_share
from riata._solve import PathOptions, solve_path
from riata.estimators.base import Bounded, Fitted, parameters, point_of
from riata.families import GAUSSIAN, Family
from riata.moments import Source
from riata.path import Path
from riata.selection.search import relaxed_at


@parameters
class AtOneAlpha(Bounded):
    alpha: float = field(default=1.0, kw_only=False)
    relax: bool | float = False
    warm_start: bool = False

    def _single_options(
        self, source: Source, l1_ratio: object, family: Family = GAUSSIAN
    ) -> PathOptions:
        options = self._path_options(
            source, l1_ratio, np.array([as_real(self.alpha, "alpha")]), family=family
        )
        start = None
        if as_flag(self.warm_start, "warm_start") and hasattr(self, "model_"):
            start = np.atleast_2d(self.model_.coef).T
            start = (
                start
                if start.shape == (source.n_features, family.outputs(source.n_targets))
                else None
            )
        return replace(options, warm_start=start, duality_gap=family is GAUSSIAN)

    def _finish(self, source: Source, options: PathOptions, path: Path | None = None) -> Fitted:
        share = as_share(self.relax, "relax")
        path = relaxed_at(source, path or solve_path(source, options), options, share)
        fitted = {**point_of(path, 0), "alpha_": float(path.alphas[0]), "relax_": share}
        if options.duality_gap:
            gaps = path._solutions["duality_gap"][0]
            fitted["dual_gap_"] = gaps.item() if len(gaps) == 1 else gaps
        return fitted
