import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from gema0.core.errors import InputError
from gema0.service.installation import open_installation
from gema0.store import dump
from gema0.store.schema import metadata
from tests.support.command_line import in_background

pytestmark = pytest.mark.both_databases


@pytest.mark.new_database
async def test_the_migrations_build_the_tables_that_the_code_expects():
    assert all(table.primary_key for table in dump.tables())  # A backup pages by it.
    async with open_installation() as app:
        assert await app.db.read(lambda tx: compare_metadata(MigrationContext.configure(tx), metadata)) == []


@pytest.mark.new_database
def test_several_processes_may_start_on_a_new_database_at_once(tmp_path):
    for process in [in_background(tmp_path, "status", "--json") for _ in range(3)]:
        assert process.communicate() == ("[]\n", "")


async def test_a_database_from_a_newer_release_is_refused():
    async with open_installation() as app:
        await app.db.write(lambda tx: tx.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(InputError, match="Upgrade Gema0"):
        async with open_installation():
            pass
