#!/usr/bin/env bash
# Installs the instructor's Python (.python-version) and library versions (constraints.txt).
set -euo pipefail
cd "$(dirname "$0")"
umask 022

if command -v apt-get >/dev/null; then
    apt-get update
    apt-get install -y python3-pip libseccomp2
else
    dnf install -y python3-pip libseccomp
fi

# Gradescope's harness runs on the system's python3, so the grader gets an interpreter of its own.
python3 -m pip install --target .uv uv
UV_PYTHON_INSTALL_DIR="$PWD/.python" .uv/bin/uv venv --clear --python "$(cat .python-version)" .venv
.venv/bin/python -m ensurepip
.venv/bin/python -m pip install --constraint constraints.txt --requirement requirements.txt
.venv/bin/python -m compileall -q lib
.venv/bin/python -c 'import matplotlib.pyplot'  # Build the font cache once, not in every run.
