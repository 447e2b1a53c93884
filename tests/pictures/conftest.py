import shutil
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def _no_files_from_other_tests(settings):
    shutil.rmtree(Path(settings.MEDIA_ROOT, "pictures"), ignore_errors=True)
