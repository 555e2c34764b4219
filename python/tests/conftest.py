import os
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def built_command(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    """Each test runs this checkout's build, in an empty folder. wasm has native's bits, and waits for no compiler."""
    monkeypatch.setenv("DRIFTARM_COMMAND", shlex.join(["node", str(ROOT / "dist/cli/main.js")]))
    monkeypatch.setenv("DRIFTARM_BACKEND", "wasm")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(ROOT / "python/src"), str(ROOT / "python/tests")]))
    monkeypatch.chdir(tmp_path)
