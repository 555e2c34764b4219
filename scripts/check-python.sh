#!/usr/bin/env bash
# Lints all the Python, and checks the package's types. It needs `scripts/toolchains.sh python`.
set -euo pipefail
cd "$(dirname "$0")/.."
PATH="$PWD/.toolchains/python/bin:$PATH"

ruff check --quiet
ruff format --check --quiet
mypy --config-file python/pyproject.toml --no-error-summary python/src
