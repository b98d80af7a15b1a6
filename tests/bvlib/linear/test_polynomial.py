from decimal import Decimal, localcontext

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.utils import estimator_checks

from bvlib import PolynomialRegression

INPUT_SAMPLERS = {
    "centered": lambda rng, n: rng.uniform(-1, 1, n),
    "years": lambda rng, n: rng.uniform(1990, 2020, n),
    "skewed": lambda rng, n: rng.lognormal(0, 2, n),
    "tiny": lambda rng, n: rng.uniform(0, 1e-20, n),
    "repeated": lambda rng, n: rng.choice(rng.uniform(10, 40, n), n),
}


def predict_exact_ridge(x, y, degree, alpha, x_test):
    """Predict `x_test` by standardized ridge, with Gauss-Jordan elimination at 500 digits."""
    with localcontext(prec=500):
        powers, test_powers = (
            np.array([[Decimal(value) ** k for k in range(1, degree + 1)] for value in values])
            for values in (x, x_test)
        )
        y = np.array([Decimal(value) for value in y])
        power_means, y_mean = powers.sum(axis=0) / len(x), y.sum() / len(x)
        centered_powers = powers - power_means
        augmented_matrix = np.column_stack(
            [centered_powers.T @ centered_powers, centered_powers.T @ (y - y_mean)]
        )
        for k in range(degree):
            augmented_matrix[k, k] *= 1 + Decimal(alpha) / len(x)
        for k in range(degree):
            pivot_row = augmented_matrix[k] / augmented_matrix[k, k]
            augmented_matrix -= np.outer(augmented_matrix[:, k], pivot_row)
            augmented_matrix[k] = pivot_row
        return ((test_powers - power_means) @ augmented_matrix[:, -1] + y_mean).astype(float)


@pytest.mark.parametrize("sampler_name", INPUT_SAMPLERS)
@pytest.mark.parametrize("n_train", [5, 15, 21, 60])
def test_degree_20_matches_exact_ridge_limit(sampler_name, n_train):
    rng = np.random.default_rng(n_train)
    x, y = INPUT_SAMPLERS[sampler_name](rng, n_train), rng.normal(size=n_train)
    x_test = np.r_[x, np.linspace(x.min(), x.max(), 20)]
    expected = predict_exact_ridge(x, y, 20, "1e-300", x_test)
    actual = PolynomialRegression(20).fit(x[:, None], y).predict(x_test[:, None])
    assert_allclose(actual[:n_train], expected[:n_train], atol=1e-10)
    assert_allclose(actual, expected, atol=1e-10 * np.abs(expected).max())


@pytest.mark.parametrize("n_train", [8, 30])
def test_small_alpha_matches_exact_ridge(n_train):
    rng = np.random.default_rng(0)
    x, y = rng.uniform(10, 40, n_train), rng.normal(size=n_train)
    actual = PolynomialRegression(12, 1e-12).fit(x[:, None], y).predict(x[:, None])
    assert_allclose(actual, predict_exact_ridge(x, y, 12, "1e-12", x), atol=1e-7)


@pytest.mark.parametrize("alpha", ["1e-300", "0.1"])
@pytest.mark.parametrize(("offset", "width"), [(1e14, 1), (-1e9, 1), (1.7e18, 1e6), (0, 1e-200)])
def test_predictions_are_accurate_at_any_offset_and_scale(offset, width, alpha):
    rng = np.random.default_rng(0)
    x, y = offset + width * rng.random(30), rng.normal(size=30)
    model = PolynomialRegression(4, round(float(alpha), 9)).fit(x[:, None], y)
    assert_allclose(model.predict(x[:, None]), predict_exact_ridge(x, y, 4, alpha, x), atol=1e-10)


@pytest.mark.parametrize("alpha", [0, 0.1])
def test_coefficients_reproduce_predictions(alpha):
    x = np.linspace(30, 40, 9)
    model = PolynomialRegression(3, alpha).fit(x[:, None], np.sin(x))
    expected = np.polynomial.polynomial.polyval(x, [model.intercept_, *model.coef_])
    assert_allclose(model.predict(x[:, None]), expected, atol=1e-10)


@pytest.mark.parametrize("seed", range(12))
def test_predictions_match_ridge_pipeline(seed):
    rng = np.random.default_rng(seed)
    n_train, degree, alpha = rng.integers(1, 40), rng.integers(1, 13), 10 ** rng.uniform(-4, 3)
    X, y = rng.uniform(-2, 5, (n_train, 1)), rng.normal(size=n_train)
    pipeline_steps = PolynomialFeatures(degree, include_bias=False), StandardScaler(), Ridge(alpha)
    pipeline = make_pipeline(*pipeline_steps).fit(X, y)
    model = PolynomialRegression(degree, alpha).fit(X, y)
    assert_allclose(model.predict(X + 0.1), pipeline.predict(X + 0.1), atol=1e-7)
    assert_allclose(model.standardized_coef_, pipeline[-1].coef_, atol=1e-7)


def test_coefficients_use_monomial_basis():
    x = np.linspace(10, 40, 9)
    model = PolynomialRegression(3).fit(x[:, None], 2 - 3 * x + 0.5 * x**3)
    assert_allclose([model.intercept_, *model.coef_], [2, -3, 0, 0.5], atol=1e-8)


@pytest.mark.parametrize("alpha", [0, 1])
@pytest.mark.parametrize(("degree", "x"), [(0, [1, 2, 3]), (4, [0.1] * 3), (4, [0] * 3)])
def test_constant_features_predict_the_mean(degree, x, alpha):
    model = PolynomialRegression(degree, alpha).fit(np.c_[x], [1, 2, 6])
    assert_allclose(model.predict([[-5], [7]]), 3)
    assert model.coef_.shape == (degree,)


def test_constant_power_has_zero_coefficient():
    model = PolynomialRegression(2).fit([[-1], [1]], [0, 2])
    assert_allclose([model.intercept_, *model.coef_], [1, 1, 0], atol=1e-14)


@pytest.mark.parametrize(
    ("model", "X", "expected_message"),
    [
        (PolynomialRegression(-1), [[1], [2]], "degree must be an integer"),
        (PolynomialRegression(1.5), [[1], [2]], "degree must be an integer"),
        (PolynomialRegression(1, -1), [[1], [2]], "alpha must be"),
        (PolynomialRegression(), [[1, 2], [2, 3]], "one column, but X has 2"),
        (PolynomialRegression(), [1, 2], r"shape \(n, 1\)"),
        (PolynomialRegression(), [[1], [np.nan]], "^X contains NaN or infinity"),
    ],
)
def test_invalid_input_raises_value_error(model, X, expected_message):
    with pytest.raises(ValueError, match=expected_message):
        model.fit(X, [1, 2])


class FirstColumnRegression(PolynomialRegression):
    """Ignores extra columns, because scikit-learn's estimator checks pass several."""

    def _extract_feature(self, X):
        super()._extract_feature(X.reshape(-1, 1))  # Rejects NaN in any column.
        return X[:, 0]


@estimator_checks.parametrize_with_checks(
    [FirstColumnRegression(2), FirstColumnRegression(2, alpha=0.1)]
)
def test_estimator_passes_scikit_learn_checks(estimator, check, monkeypatch):
    # In this data set only column 4 is informative, and one check requires a high score.
    X, y = estimator_checks._regression_dataset()
    monkeypatch.setattr(estimator_checks, "_regression_dataset", lambda: (np.roll(X, -4, 1), y))
    check(estimator)
