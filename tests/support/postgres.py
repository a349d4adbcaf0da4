"""A real Postgres server of the tests' own, on a loopback port."""

import os
import pwd
import secrets
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import psycopg

from gema0.workspace.home import Home
from tests.support.databases import migrate
from tests.support.ports import free_port
from tests.support.programs import require


@dataclass
class PostgresServer:
    folder: Path
    port: int

    def new_database(self, template="template1"):
        name = f"gema0_{secrets.token_hex(4)}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self._url(name)

    def migrated_database(self):
        return self.new_database(self._template)

    @cached_property
    def _template(self):
        migrate(Home(self.folder), url := self.new_database())
        return url.rpartition("/")[2]

    def control(self, *arguments):
        self._call("pg_ctl", "--wait", "--pgdata=data", "--log=log", *arguments)

    def crash_and_restart(self):
        self.control("restart", "--mode=immediate")

    def _url(self, name):
        return f"postgresql://gema0@127.0.0.1:{self.port}/{name}"

    def _call(self, program, *arguments):
        # Debian keeps the server's programs off PATH.
        found = max(Path("/usr/lib/postgresql").glob(f"*/bin/{program}"), default=None)
        done = subprocess.run(
            [found or require(program, "apt install postgresql"), *arguments],
            cwd=self.folder,
            user=self.folder.stat().st_uid,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr


@contextmanager
def postgres_server(*, durable=False):
    """Without `durable` it does not sync to disk, which only a power cut would show."""
    with tempfile.TemporaryDirectory(prefix="gema0-pg-") as folder:
        if os.geteuid() == 0:  # Postgres refuses to run as root.
            shutil.chown(folder, pwd.getpwnam("nobody").pw_uid)
        server = PostgresServer(Path(folder), free_port())
        server._call("initdb", "--no-sync", "--auth=trust", "--username=gema0", "--encoding=UTF8", "data")
        settings = f"port = {server.port}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''\n"
        with Path(folder, "data", "postgresql.conf").open("a") as file:
            file.write(settings + ("" if durable else "fsync = off\n"))
        server.control("start")
        try:
            yield server
        finally:
            server.control("stop", "--mode=immediate")
