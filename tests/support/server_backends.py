"""A real PostgreSQL and a real S3-compatible store on loopback, for the field server."""

import contextlib
import fcntl
import itertools
import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
import urllib.error
import urllib.request
from pathlib import Path

import psycopg
from harness import RELEASE, require, require_program

from server import ENVIRONMENT, reserve_port

ACCESS_KEY, SECRET_KEY, BUCKET = "vivace", "a/secret+key", "packages"
STARTUP_SECONDS = 180


def once_up(attempt, failure):
    deadline = time.monotonic() + STARTUP_SECONDS
    while True:
        try:
            return attempt()
        except failure:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)


class Postgres(contextlib.AbstractContextManager):
    """A cluster of its own. It refuses to run as root, so root runs it as nobody."""

    def __init__(self, parent=None):
        found = sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"))
        self.programs = (found[-1] if found else Path(require_program("pg_ctl"))).parent
        self.folder = Path(tempfile.mkdtemp(prefix="vivace-postgres-", dir=parent))
        self.user = "nobody" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        self.holder, self.numbers = reserve_port(), itertools.count()
        self.port = self.holder.getsockname()[1]
        self.run("initdb", "--no-sync", "--auth=trust", "--username=vivace", "--encoding=UTF8")
        with (self.folder / "postgresql.conf").open("a") as settings:
            settings.write(f"port = {self.port}\nlisten_addresses = '127.0.0.1'\n")
            settings.write("unix_socket_directories = ''\n")
        self.start()

    def run(self, program, *arguments, check=True):
        command = [self.programs / program, "-D", self.folder, *arguments]
        subprocess.run(command, user=self.user, cwd="/", check=check, stdout=subprocess.DEVNULL)

    def start(self):
        self.run("pg_ctl", "start", "--log", "/dev/null", f"--timeout={STARTUP_SECONDS}")

    def stop(self, mode="immediate"):
        """An immediate stop is a crash: nothing is flushed, and the next start recovers."""
        self.run("pg_ctl", "stop", "--mode", mode, f"--timeout={STARTUP_SECONDS}", check=False)

    def __exit__(self, *failure):
        self.stop()
        self.holder.close()
        shutil.rmtree(self.folder)

    def url(self, database):
        return f"postgresql://vivace@127.0.0.1:{self.port}/{database}"

    def sql(self, database, statement):
        with psycopg.connect(self.url(database), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def new_database(self, options=""):
        name = f"test{next(self.numbers)}"
        self.sql("postgres", f"CREATE DATABASE {name} {options}")
        return name


def find_seaweedfs():
    """The one on the PATH, or else conda-forge's, which is installed into the build folder."""
    program = Path(shutil.which("weed") or RELEASE / "seaweedfs/bin/weed")
    with (RELEASE / "seaweedfs.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not program.exists():
            require(shutil.which("micromamba"), "needs seaweedfs, or micromamba to install it")
            options = ["--quiet", "--yes", "--prefix", program.parents[1], "-c", "conda-forge"]
            subprocess.run(["micromamba", "create", *options, "seaweedfs"], check=True)
    return program


class Seaweed(contextlib.AbstractContextManager):
    """Its S3 port checks every signature. Tests look at the objects through its filer."""

    def __init__(self, parent=None, actions=("Read", "Write", "List")):
        self.program = find_seaweedfs()
        self.folder = Path(tempfile.mkdtemp(prefix="vivace-seaweed-", dir=parent))
        parts = ["master", "volume", "filer", "s3"]
        names = [f"{part}.port{kind}" for part in parts for kind in ("", ".grpc")]
        self.holders = {name: reserve_port() for name in names}
        self.ports = {name: holder.getsockname()[1] for name, holder in self.holders.items()}
        keys = [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}]
        identity = {"name": "vivace", "credentials": keys, "actions": actions}
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        self.url = f"http://127.0.0.1:{self.ports['s3.port']}/{BUCKET}"
        self.start()

    def start(self):
        options = self.ports | {
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "dir": self.folder,
            "s3": "true",
            "s3.config": self.folder / "s3.json",
            "s3.port.iceberg": 0,
            "s3.localSocket": self.folder / "s3.socket",
            "filer.localSocket": self.folder / "filer.socket",
            "master.telemetry": "false",
            "master.electionTimeout": "1s",
            "master.volumeSizeLimitMB": 1024,
            "volume.max": 100,
            "volume.minFreeSpace": 0,
            "volume.preStopSeconds": 0,
        }
        command = [self.program, "server", *(f"-{key}={value}" for key, value in options.items())]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        environment = ENVIRONMENT | {"TMPDIR": str(self.folder)}
        self.child = subprocess.Popen(command, cwd=self.folder, env=environment, **quiet)
        try:
            once_up(lambda: self.filer("ready", method="PUT", data=b"x" * 4096), OSError)
            address = ("127.0.0.1", self.ports["s3.port"])
            once_up(lambda: socket.create_connection(address).close(), OSError)
        except OSError:
            self.stop()
            raise

    def stop(self):
        self.child.kill()
        self.child.wait()

    def __exit__(self, *failure):
        self.stop()
        for holder in self.holders.values():
            holder.close()
        shutil.rmtree(self.folder)

    def filer(self, path, **options):
        url = f"http://127.0.0.1:{self.ports['filer.port']}/buckets/{BUCKET}/{path}"
        request = urllib.request.Request(url, headers={"Accept": "application/json"}, **options)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
            return answer.read()


class Shared:
    """A back end like server.Local: a new database, and a prefix of the same name in the bucket."""

    def __init__(self, postgres, seaweed):
        self.postgres, self.seaweed, self.name = postgres, seaweed, postgres.new_database()
        self.prefix = f"{postgres.port}-{self.name}"
        database, bucket = postgres.url(self.name), f"{seaweed.url}/{self.prefix}"
        self.options = ["--database", database, "--s3", bucket]
        self.environment = {"AWS_ACCESS_KEY_ID": ACCESS_KEY, "AWS_SECRET_ACCESS_KEY": SECRET_KEY}

    def sql(self, statement):
        return self.postgres.sql(self.name, statement)

    def plant(self, name, content):
        self.seaweed.filer(f"{self.prefix}/{name}", method="PUT", data=content)

    def blobs(self):
        entries = json.loads(self.seaweed.filer(f"{self.prefix}/?limit=100000"))["Entries"] or []
        names, contents = [Path(entry["FullPath"]).name for entry in entries], {}
        for name in (name for name in names if len(name) == 32):
            with contextlib.suppress(urllib.error.HTTPError):  # swept since it was listed
                contents[name] = self.seaweed.filer(f"{self.prefix}/{name}")
        return contents
