from contextlib import ExitStack
from functools import cache

import pytest

from tests.hmbridge.relay.arkts.probe import Phone, edited, install


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    return cache(lambda mode: install(tmp_path_factory.mktemp(mode), mode))


@pytest.fixture
def make_phone(installed, tmp_path):
    """`edit` is a file pattern, a text in those files and its replacement."""

    def make(mode, edit=None, **options):
        apps = edited(installed(mode), tmp_path / "edited", *edit) if edit else installed(mode)
        return stack.enter_context(Phone(apps, tmp_path, mode, **options))

    with ExitStack() as stack:
        yield make
