"""The selection of cells to execute."""

from autograder.execution.planner import ExecutionPlanner
from autograder.repair.rebuilding import build_reference_notebook
from tests.autograder.helpers.courses import add_nbgrader_metadata, make_code_cell
from tests.autograder.helpers.execution import build_master


def test_plan_includes_illustrations_that_answer_depends_on():
    cells = [
        add_nbgrader_metadata(make_code_cell(text), f"use{n}")
        for n, text in enumerate(["n = 3", "y = 1", "X = [n]"])
    ]
    for cell in cells:
        cell.metadata.tags = ["illustration"]
    answer = add_nbgrader_metadata(
        make_code_cell("def f(X, y): return X, y\nsize = f(X, 0)"), "size", solution=True
    )
    master = build_master([*cells, answer])
    assert [
        step.index for step in ExecutionPlanner(master).plan_steps(build_reference_notebook(master))
    ] == [0, 2, 3]
