"""Pictures of paths and choices. Each function takes `ax` and returns it. Needs matplotlib."""

from typing import TYPE_CHECKING, Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from riata._scalars import as_choice, as_count
from riata._threads import Run
from riata._types import Floats
from riata.moments import Moments
from riata.selection.sources import penalty_units
from riata.summary import printable

if TYPE_CHECKING:
    from riata.inverse.tikhonov import TikhonovFit
    from riata.path import Path

_LONGEST_LABEL = 28
_MARK: dict[str, Any] = {"color": "0.25", "linewidth": 1}


def _axes(ax: Axes | None) -> Axes:
    return plt.subplots(layout="constrained")[1] if ax is None else ax


def _label(name: str) -> str:
    text = printable(name)
    return text if len(text) <= _LONGEST_LABEL else f"{text[:14]}…{text[14 - _LONGEST_LABEL + 1 :]}"


def _alpha_axis(ax: Axes, alphas: Floats) -> None:
    positive = alphas[alphas > 0]
    if len(positive) == alphas.size:
        ax.set_xscale("log")
    elif len(positive) and positive.max() > 100 * positive.min():
        ax.set_xscale("symlog", linthresh=positive.min(), linscale=0.3)
    ax.set_xlabel("alpha")


def _spread_out(heights: Floats, gap: float) -> Floats:
    """Heights from 0 to 1, moved apart until they are `gap` from each other."""
    order = np.argsort(heights)
    steps = gap * np.arange(len(heights))
    packed = heights[order] - steps
    middle = (np.maximum.accumulate(packed) + np.minimum.accumulate(packed[::-1])[::-1]) / 2
    spread = np.empty_like(heights)
    spread[order] = np.clip(middle, 0, max(1 - gap * (len(heights) - 1), 0)) + steps
    return spread


def _positions(path: "Path", x: str, coef: Floats, target: int) -> tuple[Floats, str]:
    if as_choice(x, "x", ("alpha", "norm", "deviance")) == "alpha":
        return path.alphas, "alpha"
    if x == "norm":
        return np.abs(coef).sum(axis=1), "ℓ1 norm of the coefficients"
    return path._solutions["deviance_explained"][:, target], "deviance explained"


def coefficient_path(
    path: "Path", x: str = "alpha", *, labels: int = 12, target: int = 0, ax: Axes | None = None
) -> Axes:
    """See `Path.plot`. The penalty weakens from left to right."""
    used, coef = path._compact()
    order = np.argsort(-path.alphas, kind="stable")
    positions, axis_name = _positions(path, x, coef[:, target], target)
    positions, coef = positions[order], coef[order, target]
    ranked = np.argsort(-np.abs(coef).max(axis=0), kind="stable")
    named, others = np.split(ranked, [as_count(labels, "labels", least=0)])

    ax = _axes(ax)
    if x == "alpha":
        _alpha_axis(ax, positions)
        ax.xaxis.set_inverted(True)
    # One artist for all the unnamed lines, since there may be thousands.
    lines = np.stack(np.broadcast_arrays(positions, coef[:, others].T), axis=2)
    ax.add_collection(LineCollection(list(lines), colors="0.75", linewidths=0.6))
    ax.plot(positions, np.zeros(len(positions)), color="0.4", linewidth=0.6)
    colours = [
        ax.plot(positions, coef[:, j], marker="o" if len(path) == 1 else None)[0].get_color()
        for j in named
    ]
    ax.autoscale_view()
    ax.set(xlabel=axis_name, ylabel="coefficient")

    low, high = ax.get_ylim()
    heights = _spread_out((coef[-1, named] - low) / (high - low), gap=0.05)
    names = path.feature_names
    for j, colour, height in zip(named, colours, heights, strict=True):
        ax.annotate(
            _label(names[used[j]]),
            (positions[-1], coef[-1, j]),
            (1.02, height),
            textcoords="axes fraction",
            color=colour,
            fontsize="small",
            va="center",
            parse_math=False,
            usetex=False,
            arrowprops={
                "arrowstyle": "-",
                "color": colour,
                "linewidth": 0.5,
                "linestyle": ":",
                "relpos": (0, 0.5),
            },
        )
    return ax


def path_with_choice(
    estimator: Any, x: str = "alpha", *, target: int = 0, ax: Axes | None = None, **options: Any
) -> Axes:
    if not hasattr(estimator, "path_"):
        raise ValueError(f"{type(estimator).__name__} has no path of coefficients")
    path = estimator.path_
    ax = coefficient_path(path, x, target=target, ax=ax, **options)
    alpha = estimator.alpha_[target] if np.ndim(estimator.alpha_) else estimator.alpha_
    positions = _positions(path, x, path._compact()[1][:, target], target)[0]
    order = np.argsort(path.alphas)
    ax.axvline(np.interp(alpha, path.alphas[order], positions[order]), linestyle="--", **_MARK)
    return ax


def _error_name(estimator: Any) -> str:
    scoring = estimator.scoring
    if scoring is not None:
        name = scoring if isinstance(scoring, str) else "score"
        return name.removeprefix("neg_") if name.startswith("neg_") else f"minus {name}"
    if hasattr(estimator, "deviance_path_"):
        return "held-out deviance"
    if not hasattr(estimator, "cv_se_"):
        return "GCV" if estimator.criterion == "gcv" else "leave-one-out squared error"
    return "held-out squared error"


def selection_curve(estimator: Any, *, ax: Axes | None = None) -> Axes:
    """The cross-validation curve with its standard errors, or the criterion, with the choice."""
    state, ax = vars(estimator), _axes(ax)
    by_size = "sizes_" in state
    grids = np.atleast_2d(state["sizes_" if by_size else "alphas_"])
    if "cv_mean_" in state:
        ax.set_ylabel(_error_name(estimator))
        # Several targets are columns, and several l1 ratios are rows.
        means, errors = (
            np.atleast_2d(v if len(grids) > 1 else v.T)
            for v in (state["cv_mean_"], state.get("cv_se_", state["cv_mean_"]))
        )
    elif "criterion_" in state:
        name = state.get("criterion_name_") or state.get("criterion") or state.get("alpha")
        ax.set_ylabel(
            name.upper().replace("AICC", "AICc")
            if isinstance(name, str)
            else "penalized squared error"
        )
        means = errors = np.atleast_2d(state["criterion_"])
    elif by_size:
        ax.set_ylabel("training squared error")
        means = errors = np.atleast_2d(state["mse_path_"])
    else:
        return path_with_choice(estimator, ax=ax)
    for row, (mean, error) in enumerate(zip(means, errors, strict=True)):
        grid = grids[min(row, len(grids) - 1)]
        order = np.argsort(grid)
        name = f"l1_ratio {np.ravel(estimator.l1_ratio)[row]:g}" if len(grids) > 1 else f"y{row}"
        bars = error[order] if "cv_se_" in state else None
        ax.errorbar(
            grid[order],
            mean[order],
            bars,
            marker=".",
            markersize=4,
            linewidth=1,
            elinewidth=0.5,
            label=name if len(means) > 1 else None,
        )
    if by_size:
        ax.set_xlabel("number of columns")
        marks = [("chosen", state["support_"].sum(), "--")]
    else:
        _alpha_axis(ax, grids)
        ax.xaxis.set_inverted(True)
        marks = [("chosen", alpha, "--") for alpha in np.ravel(state["alpha_"])]
    if "alpha_1se_" in state:
        marks = [
            ("minimum", state["alpha_min_"], "--"),
            ("one standard error", state["alpha_1se_"], ":"),
        ]
    for name, position, style in marks:
        ax.axvline(position, linestyle=style, label=f"{name}: {position:.3g}", **_MARK)
    ax.legend(fontsize="small")
    return ax


def tikhonov_curve(fit: "TikhonovFit", *, ax: Axes | None = None) -> Axes:
    """See `TikhonovFit.plot`."""
    curve = fit.curve
    if curve is None and np.ndim(fit.alpha) == 0:
        raise ValueError("There is no curve for one given alpha: pass many, or a rule")
    ax = _axes(ax)
    if curve is None:
        order = np.argsort(fit.alpha)
        ax.loglog(
            np.asarray(fit.residual_norm)[order], np.asarray(fit.penalty_norm)[order], marker="."
        )
    elif curve.rule == "lcurve":
        ax.loglog(curve.residual_norms, curve.penalty_norms)
        corner = [
            np.interp(curve.chosen, curve.alphas, norms)
            for norms in (curve.residual_norms, curve.penalty_norms)
        ]
        ax.plot(*corner, "o", color=_MARK["color"], label=f"corner: alpha = {curve.chosen:.3g}")
    else:
        ax.loglog(curve.alphas, curve.values)
        ax.axvline(curve.chosen, linestyle="--", label=f"chosen: {curve.chosen:.3g}", **_MARK)
        if curve.target is not None:
            ax.axhline(curve.target, linestyle=":", label="noise level", **_MARK)
        ax.set(xlabel="alpha", ylabel="GCV" if curve.rule == "gcv" else "residual norm")
    if curve is None or curve.rule == "lcurve":
        ax.set(xlabel="residual norm", ylabel="penalty norm")
    if curve is not None:
        ax.legend(fontsize="small")
    return ax


def constraint_region(
    estimator: Any, X: Any, y: Any, sample_weight: Any = None, *, ax: Axes | None = None
) -> Axes:
    """For two coefficients: the contours of the squared error, touching the penalty's region.

    `estimator` is a `Lasso`, `ElasticNet`, `Ridge` or `Bridge`, or a twin that chooses alpha, and
    has been fitted to X and y. The region is where the penalty is no larger than at its solution.
    """
    moments, state, coef = Moments().update(X, y, sample_weight), vars(estimator), estimator.coef_
    if coef.shape != (2,) or moments.n_features != 2:
        raise ValueError(
            "constraint_region needs a fit with exactly two coefficients and one target"
        )
    if (
        state.get("gamma") is not None
        or "first_stage_" in state
        or "family_" in state
        or not hasattr(estimator, "penalty_factor")
    ):
        raise ValueError(
            "constraint_region draws the lasso, the elastic net, the bridge and plain ridge"
        )
    model = estimator._model_options(moments)
    factors, units = penalty_units(moments, model, Run(1))
    prior = np.zeros(2) if model.prior_mean is None else model.prior_mean
    ratio = state.get("l1_ratio_", state.get("l1_ratio", float("gamma" not in state)))

    def penalty(points: Floats) -> Floats:
        sizes = np.abs(points - prior) * units
        values: Floats = (
            ratio * sizes ** state.get("power", 1) + (1 - ratio) / 2 * sizes**2
        ) @ factors
        return values

    shift = 0.0 if model.fit_intercept else moments.x_mean
    gram = moments.x_covariance + np.outer(shift, shift)
    best = np.linalg.lstsq(
        gram, moments.xy_covariance[:, 0] + shift * moments.y_mean[0], rcond=None
    )[0]

    def excess(points: Floats) -> Floats:
        values: Floats = np.sum((points - best) @ gram * (points - best), axis=-1)
        return values

    reach = 1.25 * max(np.abs(coef - prior).sum(), np.abs(best - prior).max() / 2) or 1.0
    ends = np.array([prior - reach, prior + reach, best - reach / 2, best + reach / 2])
    # The axes through the prior mean are on the grid, so that corners come out sharp.
    lines = [
        np.sort(np.append(np.linspace(ends[:, j].min(), ends[:, j].max(), 400), prior[j]))
        for j in (0, 1)
    ]
    grid = np.stack(np.meshgrid(*lines), axis=-1)
    ax = _axes(ax)
    if penalty(coef) > 0:
        ax.contourf(*lines, penalty(grid), [-1, float(penalty(coef))], colors="C0", alpha=0.35)
    touching = float(excess(coef)) or float(excess(prior)) or 1.0
    ax.contour(
        *lines,
        excess(grid),
        touching * np.array([0.1, 0.4, 1.0]),
        colors="C3",
        linewidths=[0.6, 0.6, 1.2],
    )
    ax.axvline(prior[0], color="0.6", linewidth=0.6)
    ax.axhline(prior[1], color="0.6", linewidth=0.6)
    ax.plot(*best, "+", color="C3", label="least squares")
    ax.plot(*coef, "o", color="black", markersize=4, label="solution")
    across, up = map(_label, estimator.coef_names_)
    ax.set_xlabel(across, parse_math=False, usetex=False)
    ax.set_ylabel(up, parse_math=False, usetex=False)
    ax.legend(fontsize="small")
    return ax
