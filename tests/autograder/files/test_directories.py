"""Replacing an output directory through a staging directory."""

from autograder.files.directories import create_staging_directory, publish_directory
from tests.autograder.helpers.files import read_files, write_files


def test_output_directory_changes_only_on_publish(tmp_path):
    write_files(tmp_path, {"ps1/old": "1"})
    staging_directory = create_staging_directory(tmp_path / "ps1")
    write_files(staging_directory, {"new": "2"})
    assert read_files(tmp_path / "ps1") == {"old": b"1"}
    publish_directory(staging_directory, tmp_path / "ps1")
    assert read_files(tmp_path) == {"ps1/new": b"2"}


def test_staging_removes_files_of_interrupted_run(tmp_path):
    write_files(tmp_path, {"ps1/current": "1", ".ps1.new/partial": "2", ".ps1.old/previous": "3"})
    create_staging_directory(tmp_path / "ps1")
    assert read_files(tmp_path) == {"ps1/current": b"1"}
