from copy import copy as shallow_copy
from copy import deepcopy

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import StandardScaler

from bvlib.checks import CheckFailed, Result, Spy
from bvlib.checks.leaks import (
    WatchedFit,
    as_folds,
    read_folds,
    require_fresh_copies,
    row_numbers,
    watch,
)

X, y = np.arange(10.0).reshape(5, 2), np.array([3.0, 1, 4, 9, 5])


def collect_fits(function):
    return watch(function, Spy(Ridge()), X=X, y=y)[1]


def test_as_folds_returns_integer_arrays_for_empty_lists():
    [(train_indices, validation_indices)] = as_folds(([2, 0], []))
    assert y[train_indices].tolist() == [4, 3]
    assert y[validation_indices].tolist() == []


def test_read_folds_sorts_indices_and_preserves_fold_order():
    result = Result([(np.array([1, 0]), [3, 2]), [[3, 2, 2], np.array([0])]], [])
    assert read_folds(result, 2) == ([[0, 1], [2, 2, 3]], [[2, 3], [0]])


@pytest.mark.parametrize(
    "folds",
    [[([0], [1])] * 2, [([0], [1], [2])], [([0.0], [1.0])], [([True, False], [False, True])]],
    ids=["too many", "not a pair", "floats", "masks"],
)
def test_read_folds_rejects_invalid_folds(folds):
    with pytest.raises(CheckFailed):
        read_folds(Result(folds, []), 1)


def test_row_numbers_returns_indices_in_input_order():
    assert row_numbers(Result(0, []), X[[3, 0, 3]], X, "") == [3, 0, 3]
    assert row_numbers(Result(0, []), y[[4, 1]].reshape(-1, 1), y, "") == [4, 1]


def test_row_numbers_reports_cause_for_unknown_row():
    with pytest.raises(CheckFailed, match="Unknown row"):
        row_numbers(Result(0, []), [X[0], X[1] + 0.5], X, "Unknown row")


def test_row_numbers_rejects_duplicate_rows():
    with pytest.raises(ValueError, match="duplicate rows"):
        row_numbers(Result(0, []), X[:1], X[[0, 1, 0]], "")


def test_watch_returns_only_fits_that_predicted():
    def fit_models(model, alpha):
        clone(model).fit(X, y)  # never used
        first_model = clone(model).set_params(alpha=alpha).fit(X[[2, 0]], y[[2, 0]])
        second_model = deepcopy(model).fit(X[3:], y[3:].reshape(-1, 1))
        first_model.predict(X[[4]])
        second_model.score(X[:2], y[:2])
        first_model.predict(X[[1]])
        return "done"

    result, fits = watch(fit_models, Spy(Ridge()), 7, X=X, y=y)
    assert result.value == "done"
    assert fits == [
        WatchedFit(Ridge(alpha=7).get_params(), [0, 2], {1, 4}),
        WatchedFit(Ridge().get_params(), [3, 4], {0, 1}),
    ]


def test_watch_records_fits_with_n_jobs():
    folds = as_folds(([0, 1, 2], [3, 4]), ([2, 3, 4], [0, 1]))
    fits = collect_fits(lambda model: cross_val_score(model, X, y, cv=folds, n_jobs=2))
    assert [fit.asked for fit in fits] == [{3, 4}, {0, 1}]


@pytest.mark.parametrize(
    ("function", "expected_cause"),
    [
        (lambda model: Ridge().fit(X, y).predict(X), "Neither the given model nor a copy"),
        (lambda model: model.fit(X / 3, y).predict(X), "rows that are not in the data"),
        (lambda model: model.fit(X, y).predict(X / 3), "rows that are not in the data"),
        (lambda model: model.fit(X, y[::-1]).predict(X), "targets that are not their own"),
    ],
)
def test_watch_reports_specific_cause(function, expected_cause):
    with pytest.raises(CheckFailed, match=expected_cause):
        collect_fits(function)


@pytest.mark.parametrize("copy_model", [clone, deepcopy])
def test_require_fresh_copies_rejects_refit_on_different_rows(copy_model):
    spy, initial_params = Spy(Ridge()), Ridge().get_params()
    copy_model(spy).set_params(alpha=5).fit(X[:3], y[:3])
    last_model = copy_model(spy).fit(X[2:], y[2:]).fit(X[2:], y[2:])  # Identical data cannot leak.
    require_fresh_copies(Result(0, []), spy, initial_params)

    last_model.fit(X[:3], y[:3])
    with pytest.raises(CheckFailed, match="A fitted model was reused"):
        require_fresh_copies(Result(0, []), spy, initial_params)


@pytest.mark.parametrize(
    "modify_estimator", [lambda spy: spy.fit(X), lambda spy: spy.set_params(with_std=False)]
)
def test_require_fresh_copies_rejects_modified_estimator(modify_estimator):
    spy = Spy(StandardScaler())
    modify_estimator(spy)
    with pytest.raises(CheckFailed, match="The caller's own scaler was changed"):
        require_fresh_copies(Result(0, []), spy, StandardScaler().get_params(), "scaler")


def test_require_fresh_copies_rejects_refit_on_different_targets():
    spy = Spy(Ridge())
    clone(spy).fit(X, y).fit(X, 2 * y)
    with pytest.raises(CheckFailed, match="^Custom cause.$"):
        require_fresh_copies(Result(0, []), spy, reuse_cause="Custom cause.")


def test_require_fresh_copies_compares_fits_of_the_same_copy():
    spy = Spy(Ridge())
    first_model = clone(spy).fit(X[:3], y[:3])
    clone(spy).fit(X[2:], y[2:])
    first_model.fit(X[:3], y[:3])
    require_fresh_copies(Result(0, []), spy)

    clone(spy).fit(X[2:], y[2:])
    first_model.fit(X[2:], y[2:])
    with pytest.raises(CheckFailed, match="A fitted model was reused"):
        require_fresh_copies(Result(0, []), spy)


@pytest.mark.parametrize(
    "modify_estimator",
    [
        lambda spy: spy.fit(X, y),
        lambda spy: shallow_copy(spy).fit(X, y),
    ],
)
def test_require_fresh_copies_without_settings_rejects_only_fitting(modify_estimator):
    spy = Spy(Ridge()).set_params(alpha=5)
    require_fresh_copies(Result(0, []), spy)
    modify_estimator(spy)
    with pytest.raises(CheckFailed, match="^The caller's own model was changed"):
        require_fresh_copies(Result(0, []), spy)


def test_require_fresh_copies_reports_both_causes_for_refitted_original():
    spy = Spy(Ridge()).fit(X[:3], y[:3]).fit(X[2:], y[2:])
    with pytest.raises(CheckFailed, match="was reused.*caller's own model was changed"):
        require_fresh_copies(Result(0, []), spy)
