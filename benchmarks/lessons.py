"""Run each lesson in a new kernel, and time each assignment's checks.

Usage: taskset -c 0 python -m benchmarks.lessons
"""

import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from devtools.exercises import MASTERS, ROOT, load_exercises

PEAK_MEMORY_SOURCE = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"


def measure_lesson(notebook_path: Path) -> tuple[float, float]:
    """Return the wall-clock seconds, including kernel startup, and its peak memory in MB."""
    notebook = nbformat.read(notebook_path, 4)
    notebook.cells.append(nbformat.v4.new_code_cell(PEAK_MEMORY_SOURCE))
    start_time = time.perf_counter()
    NotebookClient(notebook, resources={"metadata": {"path": notebook_path.parent}}).execute()
    return time.perf_counter() - start_time, int(notebook.cells[-1].outputs[0].text) * 1024 / 1e6


def time_checks(assignment: str) -> float:
    """Return the seconds for all visible and hidden checks of `assignment`, after a warm-up run."""
    for _ in range(2):
        start_time = time.perf_counter()
        failures = [
            error
            for exercise in load_exercises(assignment)
            for error in exercise.run_checks(exercise.reference)
        ]
    assert not failures
    return time.perf_counter() - start_time


def main() -> None:
    lesson_paths = {path.name[:2]: path for path in sorted(ROOT.glob("notebooks/*.ipynb"))}
    assignments_by_unit = {name[2:4]: name for name in MASTERS}
    print("| Unit | lesson | peak memory | exercises | their checks |")
    for unit in sorted(lesson_paths | assignments_by_unit):
        lesson_columns = check_columns = " | "
        if unit in lesson_paths:
            lesson_columns = "{:.1f} s | {:.0f} MB".format(*measure_lesson(lesson_paths[unit]))
        if assignment := assignments_by_unit.get(unit):
            check_columns = f"{len(load_exercises(assignment))} | {time_checks(assignment):.2f} s"
        print(f"| {unit} | {lesson_columns} | {check_columns} |", flush=True)


if __name__ == "__main__":
    main()
