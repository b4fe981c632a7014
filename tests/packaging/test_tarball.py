import shutil
import subprocess

import pytest

from support.paths import BUILD, MPIGUARD, ROOT


@pytest.mark.skipif(not (ROOT / ".git").exists() or not shutil.which("git"), reason="needs a clone")
def test_the_tarball_has_every_file_of_the_repository(run, tmp_path):
    """A header that no sources.am names builds in a clone, and breaks only the tarball."""
    folder = tmp_path / "tarball"
    assert run(["make", "-s", "-C", BUILD, "distdir-am", f"distdir={folder}"]).status == 0
    tracked = subprocess.check_output(["git", "ls-files"], cwd=ROOT, text=True).splitlines()
    assert [name for name in tracked if not (folder / name).exists()] == [".gitignore"]


@pytest.mark.parametrize("recipe", [
    "debian/changelog", "packaging/conda/recipe.yaml",
    "packaging/spack/spack_repo/mpiguard/packages/mpiguard/package.py"])
def test_each_recipe_has_the_current_version(run, recipe):
    version = run([MPIGUARD, "--version"]).stdout.split()[1]
    assert version in (ROOT / recipe).read_text()
