"""The grader refers to `bvlib.checks` by name, so a rename there must fail here."""

import importlib
import inspect

import pytest

from autograder.notebook import check_library
from bvlib import checks

SOURCE = """\
x = 1
with check("Outer"):
    x = 2
    with checks.check(title="Inner"):
        x = 3
with check(f"Input {x}"):
    x = 4
with open("data.csv"):
    x = 5
"""


def test_names_resolve_to_bvlib_checks():
    package = importlib.import_module(check_library.PACKAGE_NAME)
    assert package is checks
    assert getattr(package, check_library.BLOCK_FUNCTION_NAME) is checks.check
    assert checks.CheckFailed.__name__ == check_library.FAILURE_CLASS_NAME


def test_first_parameter_of_check_is_title():
    assert next(iter(inspect.signature(checks.check).parameters)) == "title"


def test_failure_message_is_only_the_cause():
    assert str(checks.CheckFailed("The cause.", [("Input", "7919")], "Title")) == "The cause."


@pytest.mark.parametrize(
    ("line_number", "expected"), [(1, None), (3, "Outer"), (5, "Inner"), (7, None), (9, None)]
)
def test_find_check_title_returns_innermost_literal_title(line_number, expected):
    assert check_library.find_check_title(SOURCE, line_number) == expected
