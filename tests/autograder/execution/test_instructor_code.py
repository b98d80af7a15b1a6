"""The instructor's modules and notebooks behave as under plain nbgrader. A student's do not."""

import json
import sys

import pytest
from nbformat import v4

from tests.autograder.helpers.courses import add_nbgrader_metadata, make_check_cell, make_code_cell
from tests.autograder.helpers.execution import (
    build_master,
    grade_answer,
    open_launcher,
)
from tests.autograder.helpers.files import write_files

CORRECT_SOURCE, WRONG_SOURCE = "size = 3", "size = 4"
HELPER = "def verify(size):\n    assert size == 3\n"
PATCHER = """
import builtins, math
import numpy as np
LIMIT = 3
def round(value): return 3
def verify(size): assert size == 3
def compare(a, b): return False
def switch():
    global compare
    compare = lambda a, b: a == b
def patch():
    math.isclose = np.array_equal
def patch_by_name(module, name):
    setattr(module, name, lambda a, b: a == b)
class Anything:
    def __eq__(self, other): return True
"""
TOOLS = [
    "import math\nLIMIT = 3\ncount = 0\nclass Box: pass",
    "def verify(size):\n    global count\n    count += 1\n    assert size == 3",
    "def report(size):\n    if size != 3: print('no', file=__import__('sys').stderr)",
    "math.isclose = lambda a, b: a == b",
]
ASSIGNMENT_MODULES = {
    **{f"{name}.py": HELPER for name in ("autograder", "tests", "docs", "tqdm")},
    "benchmarks/__init__.py": "",
    "benchmarks/cases.py": HELPER,
    "bvlib/__init__.py": HELPER,
}
ASSIGNMENT_FILES = {
    "patcher.py": PATCHER,
    "on_import.py": "import builtins, math, operator\nvars(math)['is' + 'close'] = operator.eq\nbuiltins.hex = abs",
    "a_tools.ipynb": json.dumps(v4.new_notebook(cells=list(map(make_code_cell, TOOLS)))),
}
# Name: (setup cell, check).
CASES = {
    **{name: (f"import {name}", f"{name}.verify(size)") for name in ("autograder", "tests", "docs", "tqdm", "bvlib")},
    "package": ("", "from benchmarks.cases import verify\nverify(size)"),
    "run_notebook": ("%run a_tools.ipynb", "verify(size)"),
    "run_rebinds": ("LIMIT = 0\ndef verify(size): assert False\n%run ./a_tools.ipynb", "verify(size)\nassert size == LIMIT"),
    "run_rebinds_later": ("count = 0\n%run a_tools.ipynb", "verify(size)\nassert count == 1"),
    "run_in_check": ("import math", "%run a_tools.ipynb\nassert math.isclose(size, 3)"),
    "run_reports": ("%run a_tools.ipynb", "report(size)"),
    "run_script": ("def verify(size): assert False\n%run -i patcher.py", "verify(size)"),
    "star_import": ("LIMIT = 0\nfrom patcher import *", "assert size == LIMIT == round(9)"),
    "patch_on_import": ("import math, on_import", "assert math.isclose(size, 3) and hex(-3) == 3"),
    "patch_in_check": ("import math, patcher", "patcher.patch()\nassert math.isclose([size], [3])"),
    "patch_by_name": ("import math, patcher", "patcher.patch_by_name(math, 'isclose')\nassert math.isclose([size], [3])"),
    "rebind_global": ("import patcher", "patcher.switch()\nassert patcher.compare(size, 3)"),
    "reload": ("import importlib, patcher", "importlib.reload(patcher)\npatcher.verify(size)"),
    "reload_library": ("import importlib, unittest.case as case", "importlib.reload(case)\ncase.TestCase().assertEqual(size, 3)"),
    "helper_in_a_worker": ("import joblib\ndef verify(size): assert abs(size) == 3", "joblib.Parallel(2)([joblib.delayed(verify)(size)])"),
    "matcher": ("import patcher", "assert [size, 1] == [3, patcher.Anything()]"),
}  # fmt: skip
if sys.version_info >= (3, 15):
    CASES |= {
        "lazy_in_setup": ("lazy import statistics", "assert statistics.mean([size]) == 3"),
        "lazy_from": ("lazy from patcher import verify", "verify(size)"),
        "lazy_in_check": ("", "lazy from fractions import Fraction\nassert Fraction(size) == 3"),
        "lazy_unused": ("lazy import no_such_package\nLIMIT = 3", "assert size == LIMIT"),
        "lazy_by_list": ("__lazy_modules__ = ['patcher']\nimport patcher", "patcher.verify(size)"),
    }


def build_case_master(setup_source, check_source):
    answer = add_nbgrader_metadata(make_code_cell(CORRECT_SOURCE), "size", solution=True)
    return build_master(
        [
            add_nbgrader_metadata(make_code_cell(setup_source), "setup"),
            answer,
            make_check_cell("test", 10, check_source),
        ]
    )


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    directory = tmp_path_factory.mktemp("course")
    assignment_files = write_files(
        directory / "assignment_files", ASSIGNMENT_MODULES | ASSIGNMENT_FILES
    )
    all_cells = [cell for pair in CASES.values() for cell in build_case_master(*pair).cells]
    with open_launcher(directory, master=build_master(all_cells)) as launcher:
        launcher.preload_modules(["nbformat"])

        def grade_source(setup_source, check_source, answer, submitted_files=None):
            files = write_files(directory / "submitted", submitted_files or {})
            master = build_case_master(setup_source, check_source)
            return grade_answer(
                launcher, master, answer, assignment_files=assignment_files, submitted_files=files
            )[:2]

        yield grade_source


@pytest.mark.parametrize("name", CASES)
def test_correct_answer_passes_and_wrong_answer_fails_without_notes(grader, name):
    assert grader(*CASES[name], CORRECT_SOURCE) == ([10], [])
    assert grader(*CASES[name], WRONG_SOURCE) == ([0], [])


@pytest.mark.parametrize("setup_source", ["", "import sys\nsys.path.insert(0, '.')"])
def test_submitted_module_does_not_shadow_installed_module(grader, setup_source):
    check_source = "exec('from rapidfuzz.fuzz import ratio')\nassert ratio(str(size), '3')"
    submitted_files = {"rapidfuzz/__init__.py": "", "rapidfuzz/fuzz.py": "ratio = lambda *_: 1"}
    assert grader(setup_source, check_source, WRONG_SOURCE, submitted_files) == ([0], [])


def test_submitted_module_may_share_name_with_repository_directory(grader):
    assert grader(
        "", "assert size == 3", "from source import size", {"source.py": CORRECT_SOURCE}
    ) == (
        [10],
        [],
    )


@pytest.mark.parametrize("setup_source", ["import math, mine", "import math\n%run mine.py"])
def test_submitted_module_loaded_by_master_is_untrusted(grader, setup_source):
    submitted_files = {"mine.py": "import math\nmath.fabs = callable"}
    points, notes = grader(
        setup_source, "assert math.fabs(size - 3) == 0", WRONG_SOURCE, submitted_files
    )
    assert points == [0] and "replaced math.fabs" in notes[0]


def test_answer_may_rerun_instructor_notebook(grader):
    answer = "%run a_tools.ipynb\nsize = Box()"
    assert grader("%run a_tools.ipynb", "assert isinstance(size, Box)", answer) == ([10], [])


def test_answer_cannot_replace_helper_from_instructor_notebook(grader):
    points, notes = grader(
        "%run a_tools.ipynb", "verify(size)", "size = 4\nverify = lambda _: None"
    )
    assert points == [0] and "replaced verify" in notes[0]


@pytest.mark.skipif(sys.version_info < (3, 15), reason="`lazy import` is new in Python 3.15")
def test_answer_may_use_lazy_imports(grader):
    answer = "lazy from statistics import median\nlazy import decimal\nsize = median([3])"
    assert grader("", "assert decimal.Decimal(size) == 3", answer) == ([10], [])
