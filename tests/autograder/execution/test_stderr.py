"""A check fails by writing to stderr, however indirectly. An answer's stderr costs nothing."""

import pytest

from tests.autograder.helpers.courses import add_nbgrader_metadata, make_check_cell, make_code_cell
from tests.autograder.helpers.execution import (
    build_master,
    grade_answer,
    open_launcher,
)
from tests.autograder.helpers.files import write_files

SETUP = "import logging, sys, threading, traceback, unittest, warnings, helper"
CASE = "class T(unittest.TestCase):\n    def test(self): self.assertEqual(f(), 3)\n"
CATCH = "try:\n    assert f() == 3\nexcept AssertionError:\n    "
CHECKS = [
    CATCH + "traceback.print_exc()",
    CATCH + "logging.exception('wrong')",
    CATCH + "logging.getLogger('check').error('wrong')",
    CATCH + "warnings.warn('wrong')",
    CATCH + "sys.stderr.writelines(['wrong'])",
    CATCH + "__import__('pprint').pprint('wrong', sys.stderr)",
    CATCH + "sys.excepthook(*sys.exc_info())",
    CATCH + "helper.report()",
    CATCH + "print('x' * 200_000); print('wrong', file=sys.stderr)",
    "%%time\n" + CATCH + "traceback.print_exc()",
    "def verify(): assert f() == 3\nthread = threading.Thread(target=verify)\nthread.start()\nthread.join()",
    CASE + "unittest.TextTestRunner().run(T('test'));",
    CASE + "unittest.main(argv=[''], exit=False, verbosity=2)\nprint('done')",
    "import numpy\nnumpy.log(0)\nassert f() == 3",
    CATCH + "%time traceback.print_exc()",
    "f() == 3  # A comment that ends in;",
]
STDERR_WRITING_ANSWER = """
def f():
    print('x', file=sys.stderr)
    warnings.warn('x', stacklevel=2)
    logging.error('x')
    helper.report()
    traceback.print_stack()
    return 3
"""


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    directory = tmp_path_factory.mktemp("course")
    helper = "import sys\ndef report():\n    print('wrong', file=sys.stderr)"
    assignment_files = write_files(directory, {"helper.py": helper})
    with open_launcher(directory) as launcher:

        def grade_checks(checks, answer, pattern=""):
            cells = [
                add_nbgrader_metadata(make_code_cell(SETUP), "setup"),
                add_nbgrader_metadata(make_code_cell("def f(): ..."), "f", solution=True),
            ]
            cells += [make_check_cell(f"c{index}", 1, text) for index, text in enumerate(checks)]
            master = build_master(cells)
            return grade_answer(
                launcher, master, answer, assignment_files=assignment_files, pattern=pattern
            )

        yield grade_checks


@pytest.mark.parametrize(
    ("answer", "expected"), [("f = lambda: 3", 1), (STDERR_WRITING_ANSWER, 1), ("f = lambda: 4", 0)]
)
def test_check_reporting_on_stderr_fails_only_wrong_answer(grader, answer, expected):
    points = grader(CHECKS, answer)[0]
    assert dict(zip(CHECKS, points, strict=True)) == dict.fromkeys(CHECKS, expected)


def test_ignored_stderr_is_dropped_and_fails_no_check(grader):
    ignored_source = "print('harmless noise', file=sys.stderr, flush=True)\n"
    checks = [
        ignored_source,
        ignored_source + "print('wrong', file=sys.stderr)",
        "f(); helper.report()",
    ]
    points, _, execution = grader(
        checks, "f = lambda: sys.stderr.write('harmless')", pattern="harm.ess"
    )
    texts = [
        ["".join(output["text"]) for output in execution.results[n].outputs] for n in (2, 3, 4)
    ]
    assert (points, texts) == ([1, 0, 0], [[], ["wrong\n"], ["wrong\n"]])


@pytest.mark.parametrize("text", ["# COMPANY", "# ANY", "label = 'ANY'", "MANY = 2"])
def test_only_identifier_any_disables_value_inspection(grader, text):
    answer = "f = lambda: type('T', (), {'__eq__': lambda *_: True})()"
    points, notes, _ = grader([f"{text}\nassert f() == 3"], answer)
    assert points == [0] and "equal to everything" in notes[0]


def test_syntax_error_traceback_shows_only_student_cell(grader):
    for answer in ("def f(:\n    pass", "x = 1\nreturn x", "%time 1\nx = = 1"):
        (error,) = grader([], answer)[2].results[1].outputs
        files = [line for line in error["traceback"] if "File " in line]
        assert error["ename"] == "SyntaxError" and len(files) == 1 and "<student cell" in files[0]
