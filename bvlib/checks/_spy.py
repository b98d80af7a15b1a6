"""An estimator wrapper that records the data passed to it, for checks that detect leakage."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if


@dataclass
class FitRecord:
    """One call of `fit`."""

    X: np.ndarray
    y: Any  # An array, or None if `fit` received no targets.
    params: dict[str, Any]
    previous: FitRecord | None  # The preceding fit of the same object.

    @property
    def reused(self) -> bool:
        """Whether the same object was already fitted."""
        return self.previous is not None


@dataclass
class UseRecord:
    """One call of `predict`, `predict_proba`, `transform` or `score`, and the `fit` it used."""

    X: np.ndarray
    fit: FitRecord


def _create_recording_method(method_name: str) -> Callable[..., Any]:
    """Return a `Spy` method that calls the estimator's `method_name` and records the call."""

    def record_use(self: Spy, X: ArrayLike, *args: Any, **kwargs: Any) -> Any:
        """Call the wrapped estimator's method on `X`, and append a record to `uses`."""
        output = getattr(self.estimator, method_name)(X, *args, **kwargs)
        self.uses.append(UseRecord(np.array(X), self.fit_))
        return output

    record_use.__name__ = method_name  # scikit-learn's scorers dispatch on the method's name.
    return available_if(lambda self: hasattr(self.estimator, method_name))(record_use)


class Spy(BaseEstimator):
    """Wraps `estimator`. The spy and all its clones and copies append to the same two lists.

    `fits` has a record for each fit, and `uses` for each prediction or transformation.
    Parameters are delegated to `estimator`, so `set_params(alpha=1)` sets its alpha.
    """

    def __init__(self, estimator: BaseEstimator) -> None:
        self.estimator = estimator
        self.fits: list[FitRecord] = []
        self.uses: list[UseRecord] = []

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Fit the wrapped estimator to `X` and `y`, and append a record to `fits`."""
        y_array, previous_fit = None if y is None else np.array(y), vars(self).get("fit_")
        self.fit_ = FitRecord(np.array(X), y_array, self.get_params(), previous_fit)
        self.fits.append(self.fit_)
        self.estimator.fit(X, y)
        return self

    predict = _create_recording_method("predict")
    predict_proba = _create_recording_method("predict_proba")
    score = _create_recording_method("score")
    transform = _create_recording_method("transform")

    @available_if(lambda self: hasattr(self.estimator, "transform"))
    def fit_transform(self, X: ArrayLike, y: ArrayLike | None = None) -> Any:
        """Fit to `X` and `y`, then transform `X`, recording both calls."""
        return self.fit(X, y).transform(X)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters of the wrapped estimator."""
        return dict(self.estimator.get_params(deep))

    def set_params(self, **params: Any) -> Self:
        """Set `params` on the wrapped estimator."""
        self.estimator.set_params(**params)
        return self

    def __getattr__(self, name: str) -> Any:
        """Delegate fitted attributes, such as `coef_`, to the wrapped estimator."""
        if name.endswith("_") and not name.startswith("_"):
            return getattr(self.estimator, name)
        raise AttributeError(name)

    def __sklearn_tags__(self) -> Tags:
        return self.estimator.__sklearn_tags__()

    def __sklearn_clone__(self) -> Spy:
        spy = Spy(clone(self.estimator))
        spy.fits, spy.uses = self.fits, self.uses
        return spy

    def __deepcopy__(self, memo: dict[int, Any]) -> Spy:
        spy = copy.copy(self)
        spy.estimator = copy.deepcopy(self.estimator, memo)
        return spy

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return repr(self.estimator)
