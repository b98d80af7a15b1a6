"""The zip reader."""

import zipfile

import pytest

from autograder.files.archives import ArchiveError, Extractor
from tests.autograder.helpers.lms import build_zip


@pytest.mark.parametrize("method", ["STORED", "DEFLATED", "BZIP2", "LZMA", "ZSTANDARD"])
def test_corruption_at_any_offset_raises_archive_error(tmp_path, method):
    content = build_zip({"é.ipynb": bytes(range(40))}, getattr(zipfile, f"ZIP_{method}"))
    path, messages = tmp_path / "a.zip", []
    for offset in range(len(content)):
        path.write_bytes(content[:offset] + bytes([content[offset] ^ 0xFF]) + content[offset + 1 :])
        try:
            Extractor(tmp_path).extract_archive(path)
        except ArchiveError as error:
            messages.append(str(error))
    assert any("it is corrupt or unsupported (é.ipynb: " in message for message in messages)


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_member_name_without_the_utf_8_flag_is_decoded(tmp_path, encoding):
    name = "Müller/données.csv".encode(encoding)
    placeholder = "x" * len(name)
    (tmp_path / "a.zip").write_bytes(
        build_zip({placeholder: b""}).replace(placeholder.encode(), name)
    )
    assert list(Extractor(tmp_path).extract_archive(tmp_path / "a.zip")) == ["Müller/données.csv"]
