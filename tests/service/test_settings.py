import pytest

from gema0.core.errors import InputError
from gema0.service.settings import load_settings


def test_variables_are_read_in_any_case_and_an_empty_one_is_not_set(monkeypatch):
    monkeypatch.setenv("gema0_capacity", "7")
    monkeypatch.setenv("GEMA0_SANDBOX", "")
    monkeypatch.setenv("GEMA0_RUN", "no setting")
    settings = load_settings()
    assert (settings.capacity, settings.sandbox) == (7, "auto")


def test_a_value_that_is_not_allowed_is_named_by_its_variable(monkeypatch):
    monkeypatch.setenv("GEMA0_AUTONOMY", "perhaps")
    with pytest.raises(InputError, match=r"GEMA0_AUTONOMY .* Set it to on or off"):
        load_settings()


def test_the_default_home_is_a_real_path(monkeypatch, tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "real", target_is_directory=True)
    monkeypatch.delenv("GEMA0_HOME")
    monkeypatch.setattr("gema0.service.settings.user_data_path", lambda *_, **__: tmp_path / "link")
    assert load_settings().home == (tmp_path / "real").resolve()
