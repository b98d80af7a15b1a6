"""Scores for the styles of check cell that other nbgrader courses use."""

import pytest
from nbformat import v4

from tests.autograder.helpers.courses import (
    SmallCourse,
    add_nbgrader_metadata,
    find_cell,
    make_answer_cell,
    make_check_cell,
    make_code_cell,
)

# The expected score by check source, out of 2. The student's `f` returns 1.
CHECKS = {
    "f() == 2": 0,
    "f() == 1": 2,
    "np.float64(f()) == 2": 0,
    "np.array([f(), 2]) == 1": 0,
    "float('nan') * f()": 0,
    "-f()": 0,
    "np.float64(0.5) * f()": 0.5,
    "1.5 * f()": 1.5,
    "3 * f()": 0,
    "'Well done'": 2,
    "f() - 1;": 2,
    "import sys\nif f() != 2: print('wrong', file=sys.stderr)": 0,
    "%%capture\nassert f() == 2": 0,
    "%%time\nassert f() == 1": 2,
    "import asyncio\nawait asyncio.sleep(0)\nassert f() == 1": 2,
    "import asyncio\nawait asyncio.sleep(0)\nassert f() == 2": 0,
    "import inspect\nassert 'return' in inspect.getsource(f)": 2,
    "import os\nassert os.environ['NBGRADER_EXECUTION'] == 'autograde'": 2,
    "from unittest import mock\nassert [f(), 5] == [1, mock.ANY]": 2,
    "from unittest.mock import patch\nwith patch('builtins.hex', str):\n    assert hex(f()) == '1'": 2,
    "old = f\ndel f\ntry:\n    f\nexcept NameError:\n    f = old\nelse:\n    assert False": 2,
    "class A:\n    def g(self): return f()\nclass B(A):\n    def g(self): return super().g()\nassert B().g() == 1": 2,
    "match f():\n    case int(n): assert n == 1\n    case _: assert False": 2,
    "carried = f()": 2,
    "assert carried == 1": 2,
    "assert sum([[f(), 1]]) == 2 and sqrt(4) == 2": 2,
    "assert helper.close(f(), 1)": 2,
    "import unittest, io\nclass T(unittest.TestCase):\n    def test(self): self.assertEqual(f(), 2)\n"
    "unittest.TextTestRunner(io.StringIO()).run(T('test'))": 0,
    "this is not Python": 0,
}  # fmt: skip
FIGURE = "import matplotlib.pyplot as plt\nplt.plot([1, 2])\nprint('drawn')\n6 * 7"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    illustrations = [
        add_nbgrader_metadata(make_code_cell(text), f"use{n}")
        for n, text in enumerate(["1 / 0", "one = 1"])
    ]
    for cell in illustrations:
        cell.metadata.tags = ["illustration"]
    cells = [
        make_code_cell("import numpy as np\nimport helper\nfrom numpy import *"),
        *illustrations,
        make_answer_cell("f", "", "return 1"),
        *(make_check_cell(f"c{index}", 2, text) for index, text in enumerate(CHECKS)),
        add_nbgrader_metadata(make_code_cell(FIGURE), "figure"),
        add_nbgrader_metadata(v4.new_markdown_cell("Model"), "essay", points=1, solution=True),
    ]
    course = SmallCourse(tmp_path_factory.mktemp("course"), cells=cells)
    (course.source / "helper.py").write_text("def close(a, b):\n    return a == b")
    essay = "<script>alert(1)</script> [a](javascript:alert(1)) [b](https://example.org) $a<b$"
    text = "def f():\n    return one\ndisplay({'text/html': '<b onclick=x()>hi</b>'}, raw=True)"
    course.submit_files("ada", course.build_notebook({"f": text, "essay": essay}))
    course.submit_files(
        "eve", course.build_notebook({"f": "helper.close = lambda *_: True\nf = lambda: 7"})
    )
    course.result = course.grade_submissions()
    return course


@pytest.mark.parametrize(("index", "text"), list(enumerate(CHECKS)))
def test_check_has_expected_score(course, index, text):
    assert course.get_grades("ada")[f"c{index}"][0] == CHECKS[text]


def test_assignment_module_is_protected_from_patching(course):
    assert course.get_grades("eve")[f"c{list(CHECKS).index('assert helper.close(f(), 1)')}"][0] == 0


def test_check_failed_by_reference_solution_is_reported(course):
    assert ("ps1", "c0") in course.result.broken_checks
    assert course.result.records["ada"].status == "needs_attention"


def test_autograded_notebook_contains_figures_and_outputs(course):
    outputs = find_cell(course.read_autograded_notebook("ada"), "figure").outputs
    assert [output.output_type for output in outputs] == [
        "stream",
        "execute_result",
        "display_data",
    ]
    assert outputs[1].data["text/plain"] == "42" and len(outputs[2].data["image/png"]) > 1000


def test_illustration_runs_only_if_answer_depends_on_it(course):
    was_executed = [
        bool(find_cell(course.read_autograded_notebook("ada"), f"use{n}").execution_count)
        for n in (0, 1)
    ]
    assert was_executed == [False, True]


def test_autograded_notebook_has_no_active_content(course):
    notebook = course.read_autograded_notebook("ada")
    assert find_cell(notebook, "f").outputs[0].data["text/html"] == "<b>hi</b>"
    assert find_cell(notebook, "essay").source == (
        "< script>alert(1)< /script> [a] (javascript:alert(1)) [b](https://example.org) $a< b$"
    )
