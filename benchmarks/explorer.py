"""Time an explorer's redraw against refitting with scikit-learn into a new figure."""

import io
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
from decomposition import compare_timings, make_polynomial_pipeline
from sklearn.linear_model import Ridge

from bvlib import PolynomialRegression
from bvlib.explorers._tradeoff import build_tradeoff_explorer
from bvlib.plots import use_style
from bvlib.problems import sine


def draw_baseline_figure(degree: int, n_train: int, n_rounds: int) -> None:
    problem, X_grid = sine(), np.linspace(-1, 1, 200)[:, None]
    training_sets = [problem.sample(n_train, seed) for seed in range(n_rounds)]
    predictions = np.array(
        [
            make_polynomial_pipeline(degree, Ridge(0.01)).fit(*training_set).predict(X_grid)
            for training_set in training_sets
        ]
    )
    true_values, mean_prediction = problem.truth(X_grid), predictions.mean(axis=0)
    figure, (fits_ax, terms_ax) = plt.subplots(1, 2, figsize=(8, 3.9))
    fits_ax.plot(X_grid, predictions[:20].T)
    fits_ax.plot(X_grid, np.c_[mean_prediction, true_values], label=["average", "truth"])
    fits_ax.plot(*training_sets[0], "o", label="sample")
    fits_ax.legend(loc="upper left")
    terms_ax.bar(
        ["bias²", "variance"],
        [np.mean((mean_prediction - true_values) ** 2), predictions.var(axis=0).mean()],
    )
    figure.savefig(io.BytesIO(), format="png")
    plt.close(figure)


if __name__ == "__main__":
    plt.switch_backend("agg")
    use_style()
    print("| redraw | scikit-learn, new figure | bvlib | ratio |\n|---|---|---|---|")
    for degree, n_train, n_rounds in (3, 30, 200), (15, 200, 200), (3, 30, 50):
        model = PolynomialRegression(degree, 0.01)
        explorer = build_tradeoff_explorer(model, sine(), {}, n_train, n_rounds)
        label = f"Degree {degree}, {n_train} points, {n_rounds} rounds"
        compare_timings(
            label,
            partial(draw_baseline_figure, degree, n_train, n_rounds),
            explorer.render_output,
            7,
        )
