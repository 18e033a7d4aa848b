"""Throw-away engines for the whole test session. The database servers listen on a socket only."""

import getpass
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

_SYSTEM_FOLDERS = ["/usr/sbin", *sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)]


def program(name, package):
    """The path of a program, or a skip that says how to install it."""
    found = shutil.which(name, path=os.pathsep.join([os.environ.get("PATH", ""), *_SYSTEM_FOLDERS]))
    return found or pytest.skip(f"{name} is not installed: apt-get install {package}")


def _run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def _unprivileged(folder):
    """PostgreSQL and PgBouncer refuse to run as root."""
    if os.geteuid() != 0:
        return {}
    shutil.chown(folder, "postgres")
    return {"user": "postgres"}


@contextmanager
def _serving(command, folder, is_ready, **options):
    running = subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL, **options)
    try:
        deadline = time.monotonic() + 120
        while not is_ready():
            assert running.poll() is None and time.monotonic() < deadline, Path(folder, "log").read_text("utf-8")
            time.sleep(0.1)
        yield
    finally:
        running.kill()
        running.wait()


@pytest.fixture(scope="session")
def postgres():
    """The URL of an empty PostgreSQL database."""
    initdb, pg_ctl = program("initdb", "postgresql"), program("pg_ctl", "postgresql")
    with tempfile.TemporaryDirectory() as folder:
        options = {"cwd": folder, **_unprivileged(folder)}
        data = f"{folder}/db"
        _run(initdb, "-D", data, "-A", "trust", "-U", "postgres", "-E", "UTF8", "--no-locale", "-N", **options)
        settings = f"-k {folder} -c listen_addresses= -F"
        _run(pg_ctl, "-D", data, "-o", settings, "-l", f"{folder}/log", "-w", "start", **options)
        try:
            yield f"postgresql://postgres@/postgres?host={folder}"
        finally:
            _run(pg_ctl, "-D", data, "-m", "immediate", "stop", **options)


@pytest.fixture(scope="session")
def pgbouncer(postgres):
    """The URL of that database through PgBouncer in transaction mode, whose clients all share one session."""
    bouncer = program("pgbouncer", "pgbouncer")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "ini").write_text(
            f"[databases]\npostgres = host={postgres.partition('host=')[2]} user=postgres\n"
            f"[pgbouncer]\nunix_socket_dir = {folder}\nlisten_port = 5432\nlogfile = {folder}/log\n"
            "auth_type = any\npool_mode = transaction\ndefault_pool_size = 1\n",
            "utf-8",
        )
        with _serving([bouncer, "-q", "ini"], folder, Path(folder, ".s.PGSQL.5432").exists, **_unprivileged(folder)):
            yield f"postgresql://postgres@/postgres?host={folder}"


@pytest.fixture(scope="session")
def mariadb():
    """The URL of an empty MariaDB database, with the usual case-blind collation."""
    install, server = (program(name, "mariadb-server") for name in ("mariadb-install-db", "mariadbd"))
    with tempfile.TemporaryDirectory() as folder:
        common = ["--no-defaults", f"--datadir={folder}/db", "--innodb-log-file-size=8M"]
        _run(install, *common, "--auth-root-authentication-method=normal", "--skip-test-db")
        yield from _mysql_database([server, *common], folder)


@pytest.fixture(scope="session")
def mysql():
    """The URL of an empty MySQL 9 database, with the usual case-blind collation."""
    yield from _mysql(9)


@pytest.fixture(scope="session")
def mysql8():
    """Likewise for MySQL 8."""
    yield from _mysql(8)


def _mysql(version):
    # Each release installs a `mysqld`, and so does MariaDB.
    found = filter(None, (shutil.which("mysqld", path=folder) for folder in os.get_exec_path()))
    banners = ((path, subprocess.check_output([path, "--version"], text=True)) for path in found)
    server = next((path for path, banner in banners if f" Ver {version}." in banner), None)
    if server is None:
        pytest.skip(f"MySQL {version} is not on the PATH: micromamba install -c conda-forge mysql-server={version}")
    with tempfile.TemporaryDirectory() as folder:
        common = [server, "--no-defaults", f"--datadir={folder}/db", "--innodb-redo-log-capacity=8M"]
        _run(*common, "--initialize-insecure", f"--user={getpass.getuser()}")
        yield from _mysql_database([*common, "--mysqlx=OFF", "--skip-log-bin", "--performance-schema=OFF"], folder)


def _mysql_database(server, folder):
    socket = f"{folder}/socket"
    settings = [f"--socket={socket}", "--skip-networking", f"--user={getpass.getuser()}", f"--log-error={folder}/log"]
    pymysql = pytest.importorskip("pymysql", reason='PyMySQL is not installed: pip install ".[db]"')
    with _serving([*server, *settings], folder, Path(socket).exists):
        with pymysql.connect(unix_socket=socket, user="root") as connection:
            connection.query("CREATE DATABASE book CHARSET utf8mb4")
        yield f"mysql://root@localhost/book?unix_socket={socket}"


@pytest.fixture(scope="session")
def spark():
    """A local SparkSession, bound to loopback."""
    pytest.importorskip("pyspark", reason='pyspark is not installed: pip install ".[spark]"')
    program("java", "default-jre-headless")
    from rulegen.engines.databases.local_spark import local_spark

    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    with local_spark() as session:
        yield session


@pytest.fixture(scope="session")
def zetasql():
    """A connection, which runs the BigQuery dialect."""
    pytest.importorskip("zetasql", reason='zetasql is not installed: pip install ".[dev]"')
    from tests.bigquery import ZetaSQL

    with ZetaSQL() as database:
        yield database
