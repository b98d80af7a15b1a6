"""Time the commands that do not depend on the number of students.

Usage: python -m benchmarks.commands
"""

import shutil
import tempfile
from pathlib import Path

import nbformat

from autograder.files.installation import add_scripts_to_path
from benchmarks.grading import ASSIGNMENT, time_commands
from devtools.exercises import MASTERS, ROOT, load_exercises
from devtools.simulation import build_answered_notebook


def write_reference_answers(work_directory: Path, assignment: str) -> None:
    answers = {exercise.name: exercise.reference for exercise in load_exercises(assignment)}
    notebook_path = work_directory / "release" / assignment / f"{assignment}.ipynb"
    nbformat.write(build_answered_notebook(assignment, answers), notebook_path)


def main(scratch_directory: Path) -> None:
    add_scripts_to_path()
    course_directory, work_directory = scratch_directory / "course", scratch_directory / "work"
    ignore_filter = shutil.ignore_patterns(".git", ".venv*", ".*_cache", "work", "gradebook.db")
    shutil.copytree(ROOT, course_directory, ignore=ignore_filter)
    work_directory.mkdir()

    def print_timing(
        command: str, directory: Path = work_directory, label_suffix: str = ""
    ) -> None:
        print(
            f"| `{command}`{label_suffix} | {time_commands(directory, command.split())[0]:.2f} s |",
            flush=True,
        )

    notebook_path = f"release/{ASSIGNMENT}/{ASSIGNMENT}.ipynb"
    print_timing("bvcourse --help")
    print_timing("bvcourse start --no-launch")
    print_timing("bvcourse progress", label_suffix=", nothing answered")
    write_reference_answers(work_directory, ASSIGNMENT)
    print_timing("bvcourse progress", label_suffix=", one assignment changed")
    print_timing("bvcourse progress", label_suffix=", nothing changed")
    print_timing("bvcourse check ps01")
    print_timing(f"nbgrader validate {notebook_path}")
    print_timing("bvcourse check --full ps01")
    print_timing("bvcourse solution ps01 1")
    for assignment in MASTERS:
        write_reference_answers(work_directory, assignment)
    print_timing("bvcourse progress", label_suffix=", twelve assignments changed")
    print_timing("bvcourse save")
    print_timing("bvcourse restore my-work.zip")
    print_timing("bvcourse build", course_directory, ", new gradebook")
    print_timing("bvcourse build ps01", course_directory)
    print_timing("bvcourse bundle ../bundle", course_directory)
    print_timing("bvcourse bundle .. --gradescope ps01", course_directory)
    # An empty config disables the plugin, so the baseline is stock nbgrader.
    (course_directory / "nbgrader_config.py").write_text("")
    print_timing("nbgrader generate_assignment ps01_two_lines --force", course_directory)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        main(Path(temporary_directory))
