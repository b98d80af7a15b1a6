"""Write answers into a student's working directory."""

import nbformat

from devtools.exercises import load_exercises
from tests.autograder.helpers.courses import find_cell

ASSIGNMENT_NAME = "ps01_two_lines"
REFERENCE_ANSWERS = {
    exercise.name: exercise.reference for exercise in load_exercises(ASSIGNMENT_NAME)
}
UNAVERAGED_ANSWER = "def squared_errors(y, p):\n    return (np.sum((y - p) ** 2),) * 2"


def write_answers(directory, apply_edit=lambda notebook: None, **answers):
    path = directory / "release" / ASSIGNMENT_NAME / f"{ASSIGNMENT_NAME}.ipynb"
    notebook = nbformat.read(path, 4)
    for name, text in answers.items():
        find_cell(notebook, name).source = text
    apply_edit(notebook)
    path.write_text(nbformat.v4.writes(notebook))
    return path
