import shutil

import pytest

from support.paths import PREFIX


@pytest.fixture
def moved(tmp_path):
    """A copy of the installed tree, at a path with a space."""
    return shutil.copytree(PREFIX, tmp_path.resolve() / "my tools", symlinks=True)
