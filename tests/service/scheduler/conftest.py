import pytest

from tests.support.team import SETTINGS, team_in


@pytest.fixture
async def team(postgres, repo, tmp_path, monkeypatch):
    for name, value in {**SETTINGS, "GEMA0_DATABASE_URL": postgres.migrated_database()}.items():
        monkeypatch.setenv(name, value)
    async with team_in(tmp_path, repo) as team:
        yield team
