"""Read the recorded answers in tests/answers/ as data. Those files are parsed, never imported."""

import ast
import functools
from dataclasses import dataclass
from pathlib import Path

ANSWERS_DIRECTORY = Path(__file__).parents[1] / "tests/answers"


@dataclass(frozen=True)
class Answer:
    exercise: str
    name: str
    source: str  # The source code of an answer cell.
    is_right: bool
    says: str | None


def _parse_answers_file(assignment: str) -> list[ast.stmt]:
    return ast.parse((ANSWERS_DIRECTORY / f"{assignment}.py").read_bytes()).body


@functools.cache
def load_answers(assignment: str) -> list[Answer]:
    """Return an `Answer` for each function that `@right` or `@wrong` decorates."""
    answers = []
    for node in _parse_answers_file(assignment):
        match node:
            case ast.FunctionDef(
                decorator_list=[ast.Call(func=ast.Name(id=decorator_name)) as call]
            ):
                arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
                exercise_name, expected_message, *_ = [*map(ast.literal_eval, arguments), None]
                answer_name, node.name, node.decorator_list = node.name, exercise_name, []
                answers.append(
                    Answer(
                        exercise_name,
                        answer_name,
                        ast.unparse(node),
                        decorator_name == "right",
                        expected_message,
                    )
                )
    return answers


def load_still_right(assignment: str) -> dict[str, list[str]]:
    """Return, for each exercise, the changed lines of the mutants that are still correct."""
    for node in _parse_answers_file(assignment):
        match node:
            case ast.Assign(targets=[ast.Name(id="STILL_RIGHT")]):
                return ast.literal_eval(node.value)
    return {}
