"""A PostgreSQL cluster of our own, on loopback, for the tests and the fault run."""

import os
import secrets
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Self

import psycopg

from benchmarks.harness import free_port

SEARCH_PATH = os.pathsep.join([*map(str, Path("/usr/lib/postgresql").glob("*/bin")), os.environ["PATH"]])


class Cluster:
    def __enter__(self) -> Self:
        self.port, self._folder = free_port(), tempfile.mkdtemp()
        self._user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        shutil.rmtree(self._folder)

    def start(self) -> None:
        self._run("pg_ctl", "start", "-l", "log", "-o", f"-p {self.port} -k {self._folder} -h 127.0.0.1")

    def stop(self) -> None:
        self._run("pg_ctl", "stop", "-m", "immediate")

    def new_database(self) -> str:
        name, address = f"bot_{secrets.token_hex(4)}", f"postgresql://postgres@127.0.0.1:{self.port}"
        with psycopg.connect(address, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{address}/{name}"

    def _run(self, program: str, *arguments: str) -> None:
        command = [shutil.which(program, path=SEARCH_PATH) or program, "-D", "data", *arguments]
        subprocess.run(command, cwd=self._folder, user=self._user, check=True, stdout=subprocess.DEVNULL)
