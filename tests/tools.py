"""Programs that pip cannot install. CI installs them all, so there a missing one fails rather than skips."""

import os
import shutil

import pytest


def require(program):
    path = shutil.which(program)
    if path is None:
        (pytest.fail if os.environ.get("HMBRIDGE_REQUIRE_TOOLS") else pytest.skip)(f"needs {program}")
    return path
