"""A Postgres server of its own on loopback, for the tests, the demo and the benchmarks.

`python -m scripts.postgres` installs Debian's if there is none. With a command after it, it runs that with a new
database in STEPWELL_DATABASE_URL.
"""

import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from itertools import count
from pathlib import Path

from scripts.ports import free_port

USER = "stepwell"
MISSING = "Postgres is not installed. Install its server (on Debian, `apt-get install postgresql`), and try again."

_numbers = count(1)


@cache
def programs() -> Path | None:
    """Debian keeps the server's programs off the path."""
    on_path = [Path(found).resolve()] if (found := shutil.which("initdb")) else []
    debians = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    return next((initdb.parent for initdb in [*on_path, *reversed(debians)]), None)


def install_if_missing() -> None:
    wanted = ["postgresql"] * (programs() is None) + ["pgbouncer"] * (pgbouncer() is None)
    if wanted and os.geteuid() == 0 and shutil.which("apt-get"):
        print(f"Installing {' and '.join(wanted)}", file=sys.stderr)
        quietly = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        for arguments in (["update"], ["install", "--no-install-recommends", *wanted]):
            subprocess.run(["apt-get", "-qq", *arguments], check=True, env=quietly, stdout=subprocess.DEVNULL)
        programs.cache_clear()


def pgbouncer() -> str | None:
    return shutil.which("pgbouncer", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")


def owner() -> str | None:
    """Postgres will not run as root."""
    return "nobody" if os.geteuid() == 0 else None


@dataclass
class Cluster:
    folder: Path
    password: str
    port: int = field(default_factory=free_port)

    def url(self, database: str = "postgres") -> str:
        return f"postgresql://{USER}:{self.password}@127.0.0.1:{self.port}/{database}"

    def new_database(self, options: str = "") -> str:
        """Returns its URL."""
        name = f"engine{next(_numbers)}"
        self.sql(f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def sql(self, statement: str, url: str | None = None) -> str:
        return self.run("psql", "-XAtq", "-v", "ON_ERROR_STOP=1", "-c", statement, url or self.url()).strip()

    def start(self) -> None:
        self.control("start", "-l", str(self.folder / "log"), "-o", f"-p {self.port}")

    def stop(self) -> None:
        """As a crash would."""
        if (self.folder / "data/postmaster.pid").exists():
            self.control("stop", "-m", "immediate")

    def control(self, *arguments: str) -> None:
        self.run("pg_ctl", "-w", "-D", str(self.folder / "data"), *arguments)

    def run(self, program: str, *arguments: str) -> str:
        if (folder := programs()) is None:
            sys.exit(MISSING)
        done = subprocess.run(
            [folder / program, *arguments], user=owner(), cwd=self.folder, capture_output=True, text=True, env={}
        )
        if done.returncode:
            raise RuntimeError(f"{program} failed: {done.stderr}")
        return done.stdout


@contextmanager
def cluster(*, is_durable: bool = True, standby_of: Cluster | None = None) -> Iterator[Cluster]:
    """It has Postgres's default settings, unless it need not outlast a power cut."""
    with tempfile.TemporaryDirectory(prefix="postgres") as name:
        made = Cluster(Path(name), standby_of.password if standby_of else secrets.token_hex(8))
        data, password = made.folder / "data", made.folder / "password"
        password.write_text(made.password)
        if user := owner():
            shutil.chown(made.folder, user)
            shutil.chown(password, user)
        if standby_of:
            made.run("pg_basebackup", "-R", "-c", "fast", "-D", str(data), "-d", standby_of.url())
        else:
            made.run(
                "initdb", "-N", "-EUTF8", "--locale=C", "-Ascram-sha-256", f"-U{USER}", "--pwfile=password", "data"
            )
            settings = ["listen_addresses = '127.0.0.1'", "unix_socket_directories = ''", f"fsync = {is_durable}"]
            with (data / "postgresql.conf").open("a") as file:
                file.write("\n".join([*settings, ""]))
        made.start()
        try:
            yield made
        finally:
            made.stop()


if __name__ == "__main__":
    install_if_missing()
    if sys.argv[1:]:
        with cluster() as running:
            sys.exit(subprocess.call(sys.argv[1:], env=os.environ | {"STEPWELL_DATABASE_URL": running.new_database()}))
