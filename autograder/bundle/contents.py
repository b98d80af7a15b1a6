"""The files of this installation that go into a bundle."""

from importlib.util import find_spec
from pathlib import Path

from autograder.files.listing import find_files

TEMPLATE_DIRECTORY = Path(__file__).parent / "templates"


def list_package_files() -> dict[str, Path]:
    """Return the source files of both packages, by path relative to their parent directory."""
    files: dict[str, Path] = {}
    for package_name in ("bvlib", "autograder"):
        spec = find_spec(package_name)
        assert spec and spec.origin
        source_files = find_files(Path(spec.origin).parent, ["__pycache__", "materials", ".*"])
        files |= {f"{package_name}/{name}": path for name, path in source_files.items()}
    return files
