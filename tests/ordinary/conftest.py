import shutil

import pytest

from ordinary.corpus import PROJECTS
from support import Repo


@pytest.fixture
def project(tmp_path):
    """A repository with a copy of one of the clean projects, in a folder whose name is not plain."""

    def copy(name, folder="ferry (café) 船"):
        return Repo.create(shutil.copytree(PROJECTS / name, tmp_path / folder))

    return copy
