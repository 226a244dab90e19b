import shutil
import subprocess

import pytest


@pytest.fixture
def save(tmp_path):
    def save(content, name="track.txt"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def gmt(tmp_path):
    if not shutil.which("gmt"):
        pytest.skip("needs GMT")
    return lambda words: subprocess.run(["gmt", *words.split()], cwd=tmp_path, check=True)
