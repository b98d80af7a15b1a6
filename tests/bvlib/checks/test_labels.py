"""`Result.equals` compares data frames and series by label."""

from unittest.mock import ANY

import numpy as np
import pandas as pd
import pytest

from bvlib.checks import CheckFailed, Result

FRAME = pd.DataFrame({"bias": [1.0, 2.0], "variance": [3.0, 4.0]}, index=["line", "tree"])
SERIES = FRAME["bias"]
MIXED_DTYPE_FRAME = pd.DataFrame(
    {
        "name": ["a", None, "c"],
        "count": pd.array([1, None, 3]),
        "date": pd.to_datetime(["2020-01-01", None, "2020-01-03"]),
        "kind": pd.Categorical(["x", "y", "x"]),
    },
    index=[0.5, np.nan, 2],
)
DUPLICATE_LABEL_SERIES = pd.Series([1, 2, 3], index=["a", "b", "a"])
CONTAINERS = {
    "bare": lambda value: value,
    "tuple": lambda value: (1, value),
    "list": lambda value: [value, value],
    "dict": lambda value: {"table": value},
    "nested": lambda value: [[(value,)]],
}
parametrize_container = pytest.mark.parametrize("wrap_value", CONTAINERS.values(), ids=CONTAINERS)


@parametrize_container
@pytest.mark.parametrize(
    ("actual", "expected"),
    [
        (FRAME[["variance", "bias"]], FRAME),
        (FRAME.iloc[::-1, ::-1] + 1e-12, FRAME),
        (FRAME.astype("UInt8"), FRAME),
        (FRAME.stack().iloc[[2, 0, 3, 1]], FRAME.stack()),
        (FRAME.iloc[:0], FRAME.iloc[:0]),
        (SERIES[::-1].rename("other"), SERIES),
        (MIXED_DTYPE_FRAME.iloc[[1, 2, 0], ::-1], MIXED_DTYPE_FRAME),
        (MIXED_DTYPE_FRAME.astype({"count": float, "kind": str}), MIXED_DTYPE_FRAME),
        (DUPLICATE_LABEL_SERIES.iloc[[1, 0, 2]], DUPLICATE_LABEL_SERIES),
        (FRAME, FRAME.to_numpy()),
    ],
)
def test_equal_values_under_equal_labels_pass(actual, expected, wrap_value):
    Result(wrap_value(actual), []).equals(wrap_value(expected))


@parametrize_container
@pytest.mark.parametrize(
    ("actual", "expected", "expected_cause"),
    [
        (FRAME.set_axis(["variance", "bias"], axis=1), FRAME, "by hand"),
        (FRAME.set_axis(["tree", "line"]), FRAME, "by hand"),
        (SERIES.set_axis(["tree", "line"]), SERIES, "by hand"),
        (DUPLICATE_LABEL_SERIES.set_axis(["b", "a", "a"]), DUPLICATE_LABEL_SERIES, "by hand"),
        (MIXED_DTYPE_FRAME.assign(name=["c", None, "a"]), MIXED_DTYPE_FRAME, "by hand"),
        (
            MIXED_DTYPE_FRAME.assign(date=MIXED_DTYPE_FRAME["date"] + pd.Timedelta(1)),
            MIXED_DTYPE_FRAME,
            "by hand",
        ),
        (MIXED_DTYPE_FRAME.assign(date=[ANY, None, ANY]), MIXED_DTYPE_FRAME, "by hand"),
        (MIXED_DTYPE_FRAME.fillna({"count": 0}), MIXED_DTYPE_FRAME, "by hand"),
        (FRAME.rename(columns=str.upper), FRAME, "The columns should be"),
        (FRAME.assign(noise=0), FRAME, "The columns should be"),
        (FRAME.T, FRAME, "The columns should be"),
        (FRAME.reset_index(drop=True), FRAME, "The row labels should be"),
        (SERIES.iloc[[0, 1, 1]], SERIES, "The row labels should be"),
        (FRAME * np.nan, FRAME, "NaN"),
        (FRAME.to_numpy(), FRAME, "should be a DataFrame"),
        (SERIES.to_frame(), SERIES, "should be a Series"),
    ],
)
def test_different_labels_or_values_fail(actual, expected, expected_cause, wrap_value):
    with pytest.raises(CheckFailed, match=expected_cause):
        Result(wrap_value(actual), []).equals(wrap_value(expected))


def test_mistakes_are_matched_by_label():
    with pytest.raises(CheckFailed, match="Doubled"):
        Result(2 * FRAME.iloc[:, ::-1], []).equals(FRAME, mistakes={"Doubled.": 2 * FRAME})


def test_column_labels_are_not_compared_as_tuple_members():
    with pytest.raises(CheckFailed, match="its type is DataFrame"):
        Result(pd.DataFrame([[5, 7]]), []).equals((0, 1))
