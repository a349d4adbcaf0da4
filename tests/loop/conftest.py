import pytest

from tests.support.scripts import agents_file, script


@pytest.fixture
def auditor(home):
    """Configures a scripted auditor with these turns, and returns its name."""

    def configure(*turns):
        agents_file(home, auditor=script(*turns))
        return "auditor"

    return configure
