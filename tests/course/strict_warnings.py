"""A pytest plugin that turns every warning in a lesson or a solved assignment into an error.

pytest's `filterwarnings` setting covers only its own process. This plugin also covers nbval's
kernels and any worker processes, within the runs that the tests already make.
"""

import warnings

import pytest
from nbval.plugin import IPyNbCell

# An expression, so that the lesson's namespace gains no import that could hide a missing one.
KERNEL_SETUP = (
    "__import__('warnings').simplefilter('error'),"
    "__import__('os').environ.update(PYTHONWARNINGS='error')"
)
KERNEL_TIMEOUT_SECONDS = 60


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_call(item):
    """Install the filter before each nbval cell, ahead of any that an earlier cell has added."""
    if isinstance(item, IPyNbCell):
        reply = item.parent.kernel.kc.execute_interactive(
            KERNEL_SETUP, silent=True, allow_stdin=False, timeout=KERNEL_TIMEOUT_SECONDS
        )
        assert reply["content"]["status"] == "ok", reply["content"]


@pytest.fixture
def warnings_as_errors(monkeypatch):
    """Raise every warning as an exception, in this process and in workers that the test starts."""
    # Imported late: joblib loads NumPy, which must follow the thread limits in tests/conftest.py.
    from joblib.externals.loky import get_reusable_executor

    get_reusable_executor().shutdown()  # Idle workers would keep their old environment.
    monkeypatch.setenv("PYTHONWARNINGS", "error")
    with warnings.catch_warnings(action="error"):
        yield
