"""Sessions are left as they were found, and embedded engines keep to themselves."""

import sqlite3
import threading
from pathlib import Path

import duckdb
import pytest

import rulegen
from rulegen.engines.database_tables import reducing
from rulegen.engines.databases.connecting import connect
from rulegen.engines.databases.database import DatabaseError
from rulegen.engines.databases.local_spark import local_spark
from tests.engines.conftest import RULES, on


@on("pgbouncer")
def test_the_next_client_of_a_pooler_finds_the_session_as_it_was(site):
    import psycopg

    def session():
        with psycopg.connect(site.db, autocommit=True) as other:
            other.execute(site.named("UPDATE @.policies SET age = age"))
            settings = other.execute("SELECT name, setting FROM pg_settings").fetchall()
            return settings, other.execute("SELECT name FROM pg_prepared_statements").fetchall()

    before = session()
    assert rulegen.verify(RULES, db=site.db)
    site.apply("@.policies", "@.decided")
    with connect(site.db) as database:
        for _ in range(10):
            assert database.rows("SELECT current_setting('jit'), current_setting('transaction_read_only')") == [
                ("off", "on")
            ]
        # The pool has one session, so this also shows that it is given back between queries.
        assert session() == before


@on("mariadb", "mysql")
def test_mysql_is_read_only_for_each_transaction_and_not_for_the_session(site):
    with connect(site.db) as database:
        for _ in range(2):
            with pytest.raises(DatabaseError, match="READ ONLY"):
                database.rows(site.named("DELETE FROM @.policies"))
        assert {value for _, value in database.rows("SHOW SESSION VARIABLES LIKE 't%read_only'")} == {"OFF"}


@on("mariadb", "mysql")
def test_mysql_draws_a_sample(site, monkeypatch):
    rows = ", ".join(f"({age}, '{'C' if age < 210 else 'A'}')" for age in range(900))
    site.run("CREATE TABLE @.many (age int, class text)", f"INSERT INTO @.many VALUES {rows}")
    monkeypatch.setattr(reducing, "MOST_ROWS", 300)
    learned = rulegen.learn(site.named("@.many"), db=site.db, target="class")
    assert [rulegen.decide(learned, {"age": age})["class"] for age in (190, 230)] == ["C", "A"]


@pytest.mark.server
def test_a_callers_spark_keeps_its_settings_views_and_cache(spark):
    def session():
        return spark.conf.getAll, spark.catalog.listTables(), frame.storageLevel, spark.getTags()

    frame = spark.sql("SELECT 19 AS age, 'C' AS class").cache()
    before = session()
    assert rulegen.score(RULES, frame).accuracy == 1
    lazy = rulegen.apply(RULES, frame)
    assert session() == before
    assert lazy.first().class_decided == "C"


@pytest.mark.server
@pytest.mark.parametrize(("own", "while_counting"), [(None, "8000"), ("20000", "20000")])
def test_spark_counts_in_methods_that_the_jvm_compiles_unless_the_caller_chose(spark, monkeypatch, own, while_counting):
    session, setting, seen = spark.newSession(), "spark.sql.codegen.hugeMethodLimit", []
    if own:
        session.conf.set(setting, own)
    frame = session.sql("SELECT 19 AS age, 'C' AS class")
    fetch = type(frame).toArrow
    monkeypatch.setattr(type(frame), "toArrow", lambda each: seen.append(session.conf.get(setting)) or fetch(each))
    assert rulegen.score(RULES, frame).accuracy == 1
    assert (seen[-1], session.conf.get(setting, None)) == (while_counting, own)


@pytest.mark.server
def test_a_spark_that_another_thread_started_is_not_stopped(spark):
    found = []

    def borrow():
        with local_spark() as session:
            found.append(session)

    thread = threading.Thread(target=borrow)
    thread.start()
    thread.join()
    assert found[0].sql("SELECT 1").collect() == spark.sql("SELECT 1").collect()


@pytest.mark.server
def test_a_spark_that_would_misread_text_is_refused(spark):
    other = spark.newSession()
    other.conf.set("spark.sql.parser.escapedStringLiterals", "true")
    with pytest.raises(DatabaseError, match="escapedStringLiterals"):
        connect(other)


@on("duckdb")
@pytest.mark.parametrize("writing", [False, True])
def test_duckdb_downloads_nothing(site, writing, tmp_path):
    for url in ("duckdb://", site.db, f"{site.db}?autoinstall_known_extensions=true"):
        with connect(url, writing) as database:
            assert database.rows("SELECT current_setting('autoinstall_known_extensions')") == [(False,)]


@on("duckdb")
def test_duckdb_spills_neither_beside_a_file_that_it_reads_nor_into_the_working_folder(site, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for url in (site.db, "duckdb://"):
        with connect(f"{url}?memory_limit=20MB&threads=1") as database:
            database.execute("CREATE TEMP TABLE big AS SELECT hash(range) FROM range(4000000)")
            spilled = [Path(path) for (path,) in database.rows("SELECT path FROM duckdb_temporary_files()")]
            assert spilled and [each.name for each in tmp_path.iterdir()] == ["book.db"]
        assert not spilled[0].parent.exists()


@on("duckdb")
def test_a_callers_own_duckdb_connection_still_works_and_keeps_its_settings(site, tmp_path):
    for read_only in (False, True):
        with duckdb.connect(tmp_path / "book.db", read_only=read_only) as own:
            before = own.sql("FROM duckdb_settings()").fetchall()
            if read_only:
                assert len(site.rows("FROM @.decided")) == 2
            else:
                site.apply("@.policies", "@.decided")
            assert own.sql("FROM duckdb_settings()").fetchall() == before


@pytest.mark.parametrize(
    "url",
    [
        "sqlite:///book.db?timeout=5",
        "sqlite+pysqlite:///book.db?check_same_thread=false&timeout=0.5",
        "sqlite:///file:book.db?mode=rwc&uri=true",
        "duckdb:///book.db?threads=1",
        "duckdb:///book.db?access_mode=read_write&memory_limit=1GB",
    ],
)
def test_a_file_url_may_have_options(url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (sqlite3 if url.startswith("sqlite") else duckdb).connect("book.db").close()
    with connect(url, writing=True) as database:
        database.execute("CREATE TABLE t AS SELECT 1 AS x")
    with connect(url) as database:
        assert database.rows("SELECT x FROM t") == [(1,)]
        with pytest.raises(DatabaseError, match=r"read.?only"):
            database.execute("DROP TABLE t")


@pytest.mark.parametrize(
    ("site", "option", "message"),
    [
        ("sqlite", "mode=ro", "readonly"),
        ("sqlite", "timout=5", "did you mean `timeout`"),
        ("sqlite", "timeout=soon", "number of seconds"),
        ("duckdb", "access_mode=READ_ONLY", "read-only"),
        ("duckdb", "thread=1", "thread"),
    ],
    indirect=["site"],
)
def test_an_option_is_obeyed_or_refused(site, option, message):
    with pytest.raises(DatabaseError, match=message):
        rulegen.apply(RULES, site.named("@.policies"), db=f"{site.db}?{option}", into="decided")


@on("sqlite")
def test_sqlite_waits_for_a_lock_as_long_as_it_is_told(site):
    with connect(f"{site.db}?timeout=12.5") as database:
        assert database.rows("PRAGMA busy_timeout") == [(12_500,)]


@pytest.mark.parametrize("name", ["memory", "temp", "it's"])
def test_a_duckdb_file_may_have_any_name(tmp_path, name):
    with duckdb.connect(tmp_path / f"{name}.db") as own:
        own.execute("CREATE TABLE t AS SELECT 1 AS x")
    with connect(f"duckdb:///{tmp_path / name}.db") as database:
        assert database.rows("SELECT x FROM t") == [(1,)]


@on("postgres")
def test_postgres_counts_without_a_cursor_which_would_get_one_core(site):
    site.run("CREATE VIEW @.book AS SELECT count(*) AS cursors, 0 AS d FROM pg_cursors WHERE name <> ''")
    rules = rulegen.parse("decide d if cursors > 0 then 1 otherwise 0")
    assert rulegen.score(rules, site.named("@.book"), db=site.db).accuracy == 1
