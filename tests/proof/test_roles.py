import pytest

from gema0.proof.change.roles import is_test_side

TEST_SIDE = """tests/data/a.json pkg/a_test.go src/a.test.tsx test_a.py conftest.py Makefile pytest.py
    src/__snapshots__/a.snap vitest.config.mts cases.json sitecustomize.py"""
PRODUCT = "src/contest.py latest.js pkg/testing.py pyproject.toml README.md api/spec/openapi.py attest/a.go"


@pytest.mark.parametrize("path", TEST_SIDE.split())
def test_tests_their_data_and_their_configuration(path):
    assert is_test_side(path)


@pytest.mark.parametrize("path", PRODUCT.split())
def test_the_product(path):
    assert not is_test_side(path)
