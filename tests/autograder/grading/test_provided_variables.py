"""Answers that set a provided variable, and checks that depend on the worker's environment."""

import re

import pytest

from tests.autograder.helpers.courses import (
    SmallCourse,
    add_nbgrader_metadata,
    make_check_cell,
    make_code_cell,
)

# The provided cell, the reference solution, the check, and a wrong answer. `N` is a unique name.
EXERCISES = {
    "global": ("N = None", "def fit():\n    global N\n    N = 3", "fit()\nassert N == 3", "fit = int"),
    "counter": ("N = 0", "def add():\n    global N\n    N += 1", "add()\nassert N == 1", "add = int"),
    "time_magic": ("N = None", "%time N = 3", "assert N == 3", "%time N = 4"),
    "user_name": ("import getpass", "N = getpass.getuser()", "assert N", "N = ''"),
    "descriptor": ("import subprocess, sys", "N = subprocess.call('true', stdout=sys.stdout)", "assert N == 0", "N = 1"),
    "child_stderr": ("import subprocess", "N = 3", "subprocess.run(f'test {N} = 3 || echo no >&2', shell=True);", "N = 4"),
    "bash_stderr": ("pass", "N = 3", "%%bash -s $N\ntest $1 = 3 || echo no >&2", "N = 4"),
}  # fmt: skip
STAR_IMPORT = {"star": ("tau = None", "from math import *", "assert tau > 6", "pass")}


def grade_exercises(directory, exercises):
    """Grade one student with the reference solutions and one with the wrong answers."""
    cells, answers = [], {"right": {}, "wrong": {}}
    for name, sources in exercises.items():
        provided, right, check, wrong = (re.sub(r"\bN\b", f"v_{name}", text) for text in sources)
        cells += [
            add_nbgrader_metadata(make_code_cell(provided), f"provided_{name}"),
            add_nbgrader_metadata(make_code_cell(right), f"answer_{name}", solution=True),
            make_check_cell(name, 1, check),
        ]
        answers["right"][f"answer_{name}"], answers["wrong"][f"answer_{name}"] = right, wrong
    course = SmallCourse(directory, cells=cells)
    for student, sources in answers.items():
        course.submit_files(student, course.build_notebook(sources))
    return course, course.grade_submissions()


@pytest.mark.parametrize("exercises", [EXERCISES, STAR_IMPORT], ids=["named", "star_import"])
def test_only_right_answers_score(tmp_path, exercises):
    course, result = grade_exercises(tmp_path, exercises)
    assert (result.broken_checks, result.records["right"].notes) == ({}, [])
    for student, score in [("right", 1), ("wrong", 0)]:
        scores = {name: grade[0] for name, grade in course.get_grades(student).items()}
        assert scores == dict.fromkeys(exercises, score)


def test_failed_check_that_ignored_rebound_variable_needs_attention(tmp_path):
    exercise = ("items = []", "get = list", "get\nassert len(items)", "items = get = [1]")
    notes = grade_exercises(tmp_path, {"a": exercise})[1].records["wrong"].notes
    assert "The notebook replaced items. The checks used the real ones." in [n.text for n in notes]
