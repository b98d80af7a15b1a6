"""Bias and variance as a scatter of estimates around a target."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle
from numpy.typing import ArrayLike

from bvlib.plots._axes import get_or_create_axes
from bvlib.plots._style import COLORS


def plot_dartboard(
    throws: ArrayLike,
    *,
    target: tuple[float, float] = (0, 0),
    radius: float = 3.0,
    legend: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Plot `throws` (n, 2), their mean, and the bias as a line from `target` to the mean."""
    points = np.asarray(throws, dtype=float)
    if points.shape[1:] != (2,) or len(points) == 0:
        raise ValueError(f"throws must have shape (n, 2), not {points.shape}.")
    ax = get_or_create_axes(ax, (4, 4))
    for ring_index, color in enumerate(["#F0F0F0", "white"] * 2):
        ax.add_patch(Circle(target, radius * (1 - ring_index / 4), fc=color, ec="#BBBBBB"))
    (x, y), mean_xy = points.T, points.mean(axis=0)
    ax.scatter(x, y, s=22, color=COLORS["fit"], edgecolor="white", lw=0.4, label="throws")
    ax.plot(*np.transpose([target, mean_xy]), color=COLORS["bias"], linewidth=1.5)
    ax.plot(*mean_xy, "D", color=COLORS["average"], markeredgecolor="white", ms=8, label="average")
    ax.plot(*target, "+", color=COLORS["truth"], markersize=13, markeredgewidth=2, label="truth")
    ax.set_aspect("equal")
    ax.set_axis_off()
    if legend:
        ax.legend(
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            ncols=3,
            columnspacing=0.6,
            handletextpad=0.1,
        )
    return ax
