"""The file that is selected for grading, among those submitted."""

import pytest

from autograder.repair.matching import Matcher
from autograder.repair.selection import select_notebooks
from tests.autograder.helpers.courses import encode_content, make_code_cell
from tests.autograder.helpers.masters import MASTER, build_submission

UNRELATED_NOTEBOOK = {"cells": [make_code_cell("def fit(x): return x")]}


def select_files(directory, content_by_name):
    paths = {name: directory / str(index) for index, name in enumerate(content_by_name)}
    for name, content in content_by_name.items():
        paths[name].write_bytes(encode_content(content))
    return select_notebooks(paths, [Matcher(MASTER)])


def list_note_kinds(selection):
    return [note.kind for note in selection.notes]


def test_notebook_is_separated_from_other_files(tmp_path):
    files = {"ps1.ipynb": build_submission(), "data.json": b"{}", "mine.py": b"x = 1"}
    selection = select_files(tmp_path, files)
    assert list(selection.notebooks) == ["ps1"]
    assert list(selection.other_files) == ["data.json", "mine.py"]
    assert selection.notes == []


def test_notebook_is_detected_by_content(tmp_path):
    selection = select_files(tmp_path, {"work.txt": build_submission()})
    assert [note.text for note in selection.notes] == ["work.txt was graded as ps1.ipynb."]


def test_copy_with_most_answers_takes_priority_over_expected_name(tmp_path):
    files = {"ps1.ipynb": build_submission({}), "copy.ipynb": build_submission()}
    selection = select_files(tmp_path, files)
    assert sorted(selection.notebooks["ps1"].answers) == [3, 7, 10, 13]
    assert list_note_kinds(selection) == ["repair", "remark"]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["ps1.ipynb", "ps1 (2).ipynb"], "ps1.ipynb"),
        (["ps1 (10).ipynb", "ps1 (2).ipynb"], "ps1 (10).ipynb"),
    ],
)
def test_tie_is_resolved_by_expected_name_then_highest_number(tmp_path, names, expected):
    selection = select_files(tmp_path, {name: build_submission(essay=name) for name in names})
    assert selection.notebooks["ps1"].answers[13] == expected
    assert "attention" in list_note_kinds(selection)


@pytest.mark.parametrize(
    ("answers", "expected"), [({"mean": "mean = 1"}, "remark"), ({}, "attention")]
)
def test_unrelated_notebook_needs_attention_only_without_answers(tmp_path, answers, expected):
    files = {"ps1.ipynb": build_submission(answers), "other.ipynb": UNRELATED_NOTEBOOK}
    selection = select_files(tmp_path, files)
    assert selection.unmatched_notebooks == ["other.ipynb"]
    assert list_note_kinds(selection) == [expected]


def test_unreadable_notebook_is_reported(tmp_path):
    selection = select_files(tmp_path, {"ps1.ipynb": b""})
    assert selection.notebooks == {}
    assert [note.text for note in selection.notes] == [
        "No usable copy of ps1.ipynb was found.",
        "ps1.ipynb is empty.",
    ]


def test_sibling_files_of_nested_notebook_are_available_at_root(tmp_path):
    files = {"a/ps1.ipynb": build_submission(), "a/mine.py": b"", "b/other.py": b""}
    selection = select_files(tmp_path, files)
    assert sorted(selection.other_files) == ["a/mine.py", "b/other.py", "mine.py"]
