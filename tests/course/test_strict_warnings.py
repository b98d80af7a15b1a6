"""A warning injected into a lesson or a solved assignment fails the tests."""

import subprocess
import sys
from xml.etree import ElementTree

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from devtools.exercises import ROOT, Exercise

IMPORTS = "import joblib, warnings"
WARNING_SOURCES = {
    "shown by default": "warnings.warn('injected', FutureWarning)",
    "hidden by default": (
        "warnings.warn_explicit('injected', DeprecationWarning, 'library.py', 1, module='library')"
    ),
    "in a worker": (
        "_ = joblib.Parallel(2)([joblib.delayed(warnings.warn)('injected', DeprecationWarning)])"
    ),
}


def test_warning_fails_lesson_cell(tmp_path):
    sources = [
        IMPORTS,
        *WARNING_SOURCES.values(),
        "_ = joblib.Parallel(2)([joblib.delayed(int)()])",
    ]
    cells = [new_code_cell(source, execution_count=1) for source in sources]
    nbformat.write(new_notebook(cells=cells), lesson_path := tmp_path / "lesson.ipynb")
    report_path = tmp_path / "report.xml"
    # The lesson is outside the repository, so conftest.py is loaded by name.
    options = ["-c", "pyproject.toml", "-p", "conftest", "-p", "no:cacheprovider"]
    options += ["--nbval", "--nbval-current-env", f"--junitxml={report_path}"]
    process = subprocess.run(
        [sys.executable, "-m", "pytest", *options, lesson_path],
        cwd=ROOT,
        capture_output=True,
        text=True,
        timeout=120,
    )
    reports = ["".join(case.itertext()) for case in ElementTree.parse(report_path).iter("testcase")]
    first, *warning_reports, last = reports
    assert (first, last) == ("", ""), process.stdout
    assert len(warning_reports) == len(WARNING_SOURCES)
    assert all(
        "caused an exception" in report and "Warning" in report for report in warning_reports
    )


@pytest.mark.usefixtures("warnings_as_errors")
@pytest.mark.parametrize("source", WARNING_SOURCES.values(), ids=WARNING_SOURCES)
def test_warning_fails_hidden_check(source):
    check = new_code_cell(f"### BEGIN HIDDEN TESTS\n{source}\n### END HIDDEN TESTS")
    exercise = Exercise("ps01_two_lines", "injected", IMPORTS, [check])
    (error,) = exercise.run_checks(exercise.reference)
    assert isinstance(error, Warning) and str(error) == "injected"
