"""Grade the selected cases in one batch, which also shows that no submission affects another."""

import nbformat
import pytest

from autograder.files.listing import compute_digest
from tests.autograder.grading.cases import CASES
from tests.autograder.helpers.courses import CAN_ISOLATE, SmallCourse
from tests.autograder.helpers.selection import list_selected_parameters

CONFIG = """
c.Execute.timeout = 2
c.Grader.memory_mb = 400
c.Grader.disk_mb = 20
c.Grader.processes = 10
"""
CASE_NAMES = [name for name, case in CASES.items() if CAN_ISOLATE or not case.needs_isolation]


@pytest.fixture(scope="module")
def graded_course(request, tmp_path_factory):
    course = SmallCourse(tmp_path_factory.mktemp("course"), CONFIG)
    for name in list_selected_parameters(request, "name"):
        course.submit_files(name, CASES[name].build_submission(course))
    files = {str(p): p for p in (course.root / "submitted").rglob("*") if p.is_file()}
    digest_before = compute_digest(files)
    records = course.grade_submissions().records
    assert compute_digest(files) == digest_before
    return course, records


@pytest.mark.parametrize("name", CASE_NAMES)
def test_case_has_expected_score_status_and_note(graded_course, name):
    (course, records), case = graded_course, CASES[name]
    notes = " ".join(note.text for note in records[name].notes)
    auto_scores = [
        auto for cell, (auto, _, _) in course.get_grades(name).items() if cell != "essay"
    ]
    score = None if auto_scores == [None] * 4 else sum(auto_scores)
    assert (score, records[name].status) == (case.score, case.status), notes
    assert case.note in notes
    notebook = course.read_autograded_notebook(name)
    nbformat.validate(notebook)
    assert len(nbformat.writes(notebook)) < 300_000


@pytest.mark.parametrize("name", ["syntax_error"])
def test_message_reports_answer_cell_error(graded_course, name):
    grade = graded_course[1][name].grades["ps1"]["mean_values"]
    assert (
        "answer cell itself" in grade.message and "SyntaxError" in grade.cause and grade.attempted
    )
