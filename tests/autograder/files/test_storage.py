"""Atomic writes and versioned JSON files."""

import errno
from operator import itemgetter
from pathlib import Path

import pytest

from autograder.errors import UsageError
from autograder.files import storage
from tests.autograder.helpers.files import read_files


def test_atomic_write_creates_parents_and_replaces_content(tmp_path):
    for content in (b"old", b"new"):
        storage.write_atomically(tmp_path / "a/b", content)
        assert read_files(tmp_path) == {"a/b": content}


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "full"), KeyboardInterrupt()], ids=repr)
def test_interrupted_write_keeps_old_content(tmp_path, monkeypatch, error):
    def write_partial_content(path, content):
        path.write_text(content[:1].decode())
        raise error

    (tmp_path / "a").write_bytes(b"old")
    monkeypatch.setattr(Path, "write_bytes", write_partial_content)
    with pytest.raises(type(error)):
        storage.write_atomically(tmp_path / "a", b"new")
    assert read_files(tmp_path) == {"a": b"old"}


def test_write_error_names_destination_path(tmp_path):
    (path := tmp_path / "directory").mkdir()
    with pytest.raises(OSError) as error:
        storage.write_atomically(path, b"")
    assert error.value.filename == str(path)


def test_versioned_json_includes_format_version(tmp_path):
    storage.write_versioned_json(tmp_path / "a", {"key": 1})
    assert storage.read_versioned_json(tmp_path / "a", dict) == {"format": 2, "key": 1}


@pytest.mark.parametrize("content", [b"", b"\xff", b"[]", b'{"key": 1}', b'{"format": 2}'])
def test_invalid_content_raises_corrupt_file_error(tmp_path, content):
    (tmp_path / "a").write_bytes(content)
    with pytest.raises(storage.CorruptFileError, match="a is corrupt"):
        storage.read_versioned_json(tmp_path / "a", itemgetter("key"))


def test_newer_format_is_rejected_but_not_corrupt(tmp_path):
    (tmp_path / "a").write_text('{"format": 99}')
    with pytest.raises(UsageError, match="format version 99") as error:
        storage.read_versioned_json(tmp_path / "a", dict)
    assert error.type is UsageError
