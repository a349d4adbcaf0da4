"""The test runners whose results Gema0 collects. To add one, write its file and list it here."""

from gema0.proof.runners import junit, pytest

RUNNERS = (
    pytest.RUNNER,
    junit.RUNNER,
)
