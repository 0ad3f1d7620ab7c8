"""Throwaway PostgreSQL, Redis and S3 servers on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest

S3_KEYS = {"AWS_ACCESS_KEY_ID": "acumark", "AWS_SECRET_ACCESS_KEY": "only-for-these-tests"}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return result


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def initdb():
    return shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)


@contextmanager
def postgresql(database=None, password=None):
    """Its user is `acumark`, whom it trusts unless given a password."""
    if not (found := initdb()):
        pytest.skip("PostgreSQL is not installed")
    tools, port = Path(found).resolve().parent, free_port()
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(tool, *arguments):
            command = [tools / tool, "--pgdata", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text(password or "")
        access = ["--auth-host=scram-sha-256", "--pwfile=password"] if password else ["--auth-host=trust"]
        plain = ["--auth-local=trust", "--encoding=UTF8", "--no-locale", "--no-sync"]
        run("initdb", "--username=acumark", *access, *plain)
        run("pg_ctl", "start", "--log", f"{folder}/log", "-o", f"-h 127.0.0.1 -p {port} -k {folder} -F")
        try:
            if database:
                where = ["--host", folder, "--port", str(port), "--username=acumark"]
                subprocess.run([tools / "createdb", *where, database], check=True)
            yield port
        finally:
            run("pg_ctl", "stop", "--mode=immediate")


@contextmanager
def redis(port=None):
    if not shutil.which("redis-server"):
        pytest.skip("Redis is not installed")
    port = port or free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            wait_for(lambda: is_listening(port))
            yield port
        finally:
            process.terminate()


@contextmanager
def s3(bucket="acumark"):
    """MinIO with one empty bucket. Gives its endpoint; `S3_KEYS` open it."""
    if not shutil.which("minio"):
        pytest.skip("minio is not on the PATH (conda-forge has it as minio-server)")
    address = f"127.0.0.1:{free_port()}"

    def is_ready():
        with suppress(httpx.TransportError):
            return httpx.get(f"http://{address}/minio/health/cluster", trust_env=False).is_success

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "data", bucket).mkdir(parents=True)
        quiet = {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "MINIO_CALLHOME_ENABLE": "off"}
        keys = dict(zip(("MINIO_ROOT_USER", "MINIO_ROOT_PASSWORD"), S3_KEYS.values(), strict=True))
        environment = {"PATH": os.environ["PATH"], "HOME": folder, "AWS_EC2_METADATA_DISABLED": "true"}
        command = ["minio", "server", "--quiet", "--address", address, f"{folder}/data"]
        with subprocess.Popen(command, env=environment | quiet | keys, stdout=subprocess.DEVNULL) as process:
            try:
                wait_for(is_ready)
                yield f"http://{address}"
            finally:
                process.kill()
