import shutil

import pytest

from tests.autograder.helpers.courses import SmallCourse


@pytest.fixture
def course(tmp_path):
    return SmallCourse(tmp_path)


@pytest.fixture(scope="session")
def pregraded_template(tmp_path_factory):
    course = SmallCourse(tmp_path_factory.mktemp("template"))
    course.submit_files("ada", course.build_notebook())
    course.grade_submissions()
    return course.root


@pytest.fixture
def pregraded_course(pregraded_template, tmp_path):
    """A private copy of a course in which the correct submission of "ada" is already graded."""
    return SmallCourse.from_directory(shutil.copytree(pregraded_template, tmp_path / "course"))
