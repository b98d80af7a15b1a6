"""Write and read directory trees."""

import textwrap


def write_files(directory, text_by_name):
    for name, text in text_by_name.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(textwrap.dedent(text))
    return {name: directory / name for name in text_by_name}


def read_files(directory):
    paths = (path for path in directory.rglob("*") if path.is_file() and path.name != "lock")
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}
