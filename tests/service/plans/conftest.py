import pytest

from tests.support.checkout import Checkout
from tests.support.server import running_server


@pytest.fixture
def repo(tmp_path):
    return Checkout.create(tmp_path / "repo", {"list": "first\n"})


@pytest.fixture
async def admin():
    async with running_server() as client:
        yield client
