"""Run commands, in this process or in a subprocess."""

import io
import multiprocessing
import os
import runpy
import subprocess
import sys
import tempfile
from contextlib import chdir, redirect_stderr, redirect_stdout

from autograder.cli import main


def run_module(module, *arguments, cwd, status=0, **options):
    """Run `python -m module` in `cwd`, assert its exit `status` and return its output."""
    command = [sys.executable, "-m", module, *map(str, arguments)]
    process = subprocess.run(command, cwd=cwd, capture_output=True, text=True, **options)
    assert process.returncode == status, process.stdout + process.stderr
    return process.stdout + process.stderr


def run_nbgrader(*arguments, cwd):
    """Run `nbgrader` in a new process in `cwd`, assert that it succeeds and return its output.

    A fork server imports nbgrader once, which otherwise takes seconds for each command.
    """
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["nbgrader.apps"])
    with tempfile.NamedTemporaryFile("r") as log:
        parameters = (arguments, cwd, dict(os.environ), log.name)
        process = context.Process(target=_execute_nbgrader, args=parameters)
        process.start()
        process.join()
        output = log.read()
    assert process.exitcode == 0, output
    return output


def _execute_nbgrader(arguments, cwd, environment, log_path):
    with open(log_path, "w") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = ["nbgrader", *arguments]
    runpy.run_module("nbgrader", run_name="__main__")


def run_cli(course, *arguments):
    """Return the exit status and the output of `bvcourse`, run in this process."""
    output = io.StringIO()
    with chdir(course.root), redirect_stdout(output), redirect_stderr(output):
        return main(list(map(str, arguments))), output.getvalue()


def run_bvcourse(course, *arguments, status=0):
    """Run `bvcourse` in this process, assert its exit `status` and return its output."""
    actual_status, output = run_cli(course, *arguments)
    assert actual_status == status, output
    return output
