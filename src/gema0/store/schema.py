"""What every table shares. A change of a table needs a migration; a test compares the two."""

from sqlalchemy import BigInteger, Integer, MetaData

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)

# SQLite counts up only a key that is declared as INTEGER, which is 64 bits wide there.
Serial = BigInteger().with_variant(Integer, "sqlite")
