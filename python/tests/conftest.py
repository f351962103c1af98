import os
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]


@pytest.fixture
def built():
    """Finds what `mvn verify` has made. In CI a missing file fails."""

    def find(pattern):
        found = sorted(CHECKOUT.glob(pattern))
        if not found:
            (pytest.fail if "CI" in os.environ else pytest.skip)(f"Run Maven first: no {pattern}")
        return found

    return find


@pytest.fixture
def put(tmp_path):
    """Writes files, given by their names in `tmp_path`."""

    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())

    return write
