import gc
import logging

import pytest

from hmbridge_virtual import VirtualLab


@pytest.fixture
def lab(caplog):
    with VirtualLab() as lab:
        yield lab
    gc.collect(0)
    # asyncio only logs an exception that ends one of the lab's tasks or callbacks.
    records = caplog.get_records("call") + caplog.records
    assert [record.getMessage() for record in records if record.levelno >= logging.ERROR] == []


@pytest.fixture
def virtual(lab):
    return lab.phones[0]


@pytest.fixture
def device(lab):
    return lab.hdc().device()
