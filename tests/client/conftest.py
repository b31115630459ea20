import pytest

from tests.client.office import furnish


@pytest.fixture
def office(native):
    return furnish(native)
