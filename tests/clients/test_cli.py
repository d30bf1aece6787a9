"""The command line: its flags, layouts, scripts, messages and exit statuses."""

import json
import random
import signal
import subprocess

import pytest

from devtools.loopback import wait_until
from tests.helpers.proxy import FETCH, Proxy

SAMPLE = """SELECT 1 AS n, 'a,"b"' AS s, array(1.5D) AS a UNION ALL SELECT 20, '日本', NULL ORDER BY n"""
ENDLESS = "SELECT a.x, b.x, c.x FROM {0} a, {0} b, {0} c".format("(SELECT explode(split(space(9999), ' ')) x)")


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ([], 'n\ts\ta\n1\ta,"b"\t[1.5]\n20\t日本\tNULL\n'),
        (["--showHeader=false", "--nullemptystring", "--outputformat=tsv2"], '1\ta,"b"\t[1.5]\n20\t日本\t\n'),
        (["--outputformat", "CSV2"], 'n,s,a\n1,"a,""b""",[1.5]\n20,日本,NULL\n'),
        (["--outputformat", "jsonl"], '{"n":1,"s":"a,\\"b\\"","a":[1.5]}\n{"n":20,"s":"日本","a":null}\n'),
        (["--outputformat", "vertical"], 'n  1\ns  a,"b"\na  [1.5]\n\nn  20\ns  日本\na  NULL\n\n'),
        (
            ["--outputformat", "table"],
            "+----+-------+-------+\n| n  | s     | a     |\n+----+-------+-------+\n"
            '|  1 | a,"b" | [1.5] |\n| 20 | 日本  | NULL  |\n+----+-------+-------+\n'.replace("| n  |", "|  n |"),
        ),
    ],
)
def test_layouts(dipper, flags, expected):
    done = dipper.call(*flags, "-e", SAMPLE)
    assert (done.returncode, done.stdout, done.stderr) == (0, expected, "")


def test_json_is_valid_for_every_type(dipper):
    query = (
        "SELECT double('NaN') a, unhex('FF00') b, map(1, DATE '2024-01-02') c, create_union(0, 1.50) d, '\\u0001\\n' e"
    )
    expected = {"a": "NaN", "b": "/wA=", "c": {"1": "2024-01-02"}, "d": {"0": 1.5}, "e": "\x01\n"}
    assert json.loads(dipper.call("--outputformat", "json", "-e", query).stdout) == [expected]
    assert json.loads(dipper.call("--outputformat", "json", "-e", "SELECT 1 WHERE false").stdout) == []


def test_a_value_cannot_control_the_terminal(dipper):
    assert "\\x1b[2J\\n" in dipper.call("--outputformat", "table", "-e", "SELECT '\\033[2J\\n'").stdout


def test_statement_without_rows_prints_nothing(dipper):
    done = dipper.call("--stats", "-e", "CREATE DATABASE d")
    assert done.stdout == ""
    assert json.loads(done.stderr).keys() >= {
        "rows",
        "records_read",
        "bytes_fetched",
        "splits",
        "reader",
        "bad_records",
        "files_read",
        "row_groups_read",
        "elapsed_ms",
    }


def test_syntax_error_has_a_caret_and_stops_the_script(dipper, tmp_path):
    script = tmp_path / "report.sql"
    script.write_text("SELECT 'first';\n\n-- a comment\nSELECT '日本',\n  '語' + FROM t;\nSELECT 'never';")
    done = dipper.call("--showHeader=false", "-f", script)
    assert (done.returncode, done.stdout) == (1, "first\n")
    assert done.stderr.splitlines()[1:4] == [
        f"  at line 5 of {script}",
        "  5 |   '語' + FROM t;"[:-1],
        "    |          ^",
    ]


@pytest.mark.parametrize("saved", [lambda text: text, lambda text: "\ufeff" + text.replace("\n", "\r\n"), str.upper])
def test_scripts_as_people_save_them(dipper, saved):
    script = "-- it's; a comment\nSET hivevar:1=';';\n\nSELECT ${1}, /* ; */ \"--;\n\";;\n\nSELECT 2 -- the end;"
    assert [answer.rows for answer in dipper.answers(saved(script))] == [[[";", "--;\n"]], [["2"]]]


@pytest.mark.parametrize(("encoding", "cause"), [("utf-16", "saved as UTF-16"), ("latin-1", "not UTF-8")])
def test_script_in_another_encoding_is_named(dipper, encoding, cause):
    done = dipper.call(stdin="SELECT 'café'".encode(encoding))
    assert done.returncode == 1
    assert cause in done.stderr


def test_source_reports_the_inner_file_and_refuses_a_cycle(dipper, tmp_path):
    inner = tmp_path / "inner.sql"
    inner.write_text("SET hivevar:x=7;")
    assert dipper.value(f"SOURCE {inner}; SELECT ${{x}}") == "7"
    inner.write_text("SELECT 1;\nSELECT nothing;")
    assert f"at line 2 of {inner}" in dipper.error(f"SOURCE {inner}")
    inner.write_text(f"SOURCE {inner}")
    assert "nested more than 32 deep" in dipper.error(f"SOURCE {inner}")


def test_settings_variables_and_database_from_flags(dipper):
    dipper.answers("CREATE DATABASE sales")
    flags = ["--hivevar", "x=a=b", "--hiveconf", "hive.local.time.zone=Asia/Tokyo", "--database", "Sales"]
    assert dipper.rows("SELECT '${x}', from_unixtime(0), current_database()", *flags) == [
        ["a=b", "1970-01-01 09:00:00", "sales"]
    ]


def test_machines_time_zone_is_the_default(dipper):
    assert (
        dipper.call("--showHeader=false", "-e", "SELECT from_unixtime(0)", TZ="Europe/Oslo").stdout
        == "1970-01-01 01:00:00\n"
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--thread", "2"], "did you mean '--threads'?"),
        (["--threads", "0"], "--threads"),
        (["--memory-limit", "lots"], "--memory-limit"),
        (["--outputformat", "xml"], "jsonl"),
        (["--hiveconf", "novalue"], "NAME=VALUE"),
        (["--hiveconf", "dipper.bad.record=skip"], "did you mean 'dipper.bad.records'?"),
        (["-f", "/no/such.sql"], "No such file"),
        (["-e", "SELECT 1", "-f", "a.sql"], "excludes"),
    ],
)
def test_wrong_call(dipper, arguments, message):
    done = dipper.call(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_help_and_version(dipper):
    assert "CREATE EXTERNAL TABLE" in dipper.call("--help").stdout
    assert dipper.call("--version").stdout.startswith("dipper 0.")


def test_home_comes_from_the_environment_and_is_private(dipper, tmp_path):
    for variable, home in ("DIPPER_HOME", tmp_path / "a"), ("XDG_DATA_HOME", tmp_path / "b" / "dipper"):
        subprocess.run(
            [dipper.program, "-e", "SELECT 1"],
            env={variable: tmp_path / home.relative_to(tmp_path).parts[0]},
            check=True,
        )
        assert (home / "catalog.db").exists()
        assert home.stat().st_mode & 0o077 == 0


def test_closed_pipe_ends_the_query_quietly(dipper):
    with dipper.start("-e", ENDLESS) as query:
        query.stdout.readline()
        query.stdout.close()
        assert (query.wait(60), query.stderr.read()) == (0, "")


def test_interrupt_cancels_a_busy_query(dipper):
    with dipper.start("-e", f"SELECT 1; SELECT max(hash(x, y, z)) FROM ({ENDLESS}) q (x, y, z)") as query:
        query.stdout.readline()
        query.send_signal(signal.SIGINT)
        assert query.wait(60) == 130
        assert "cancelled" in query.stderr.read()


@pytest.mark.parametrize("reader", ["direct", "librdkafka"])
def test_interrupt_cancels_a_wait_for_the_broker(kafka, dipper, table, reader):
    table(
        "n INT", [{"n": 1}], {"kafka.bootstrap.servers": f"127.0.0.1:{kafka.proxy_port}", "dipper.kafka.reader": reader}
    )
    with (
        Proxy(kafka, lambda api, version, reply: None if api == FETCH else reply) as proxy,
        dipper.start("-e", "SELECT * FROM t") as query,
    ):
        wait_until(lambda: FETCH in dict(proxy.requests), "the fetch was sent")
        query.send_signal(signal.SIGINT)
        assert query.wait(60) == 130


def test_sort_and_temporary_table_spill_past_the_memory_limit(dipper):
    numbers = "(SELECT pos FROM (SELECT posexplode(split(space(1499), ' '))) p)"
    script = f"""CREATE TEMPORARY TABLE big AS SELECT sha2(concat(a.pos, '/', b.pos), 512) s FROM {numbers} a, {numbers} b;
                 SELECT count(*), sum(length(s)) FROM (SELECT s FROM big ORDER BY s LIMIT 9999999) sorted"""
    assert dipper.rows(script, "--memory-limit", "150MB", "--threads", "1") == [["2250000", "288000000"]]
    assert not list(dipper.home.glob("spill*"))


READ_PROPERTIES = """class Read {
  public static void main(String[] files) throws Exception {
    for (String file : files) {
      var properties = new java.util.Properties();
      properties.load(new java.io.FileReader(file, java.nio.charset.StandardCharsets.UTF_8));
      System.out.println(java.util.HexFormat.of().formatHex(properties.getProperty("client.id").getBytes("UTF-8")));
    }
  }
}"""


def test_property_files_read_as_java_reads_them(dipper, tmp_path, rounds):
    chance = random.Random(3)
    pieces = [
        "a",
        "é",
        " ",
        "\t",
        "=",
        ":",
        "#",
        "!",
        "\\\\",
        "\\ ",
        "\\n",
        "\\q",
        "\\u20ac",
        "\\\n  ",
        "\\\r\n",
        "\\\r\t",
    ]
    lines = ["", "  ", "# client.id=comment\\", "!x", "client.id=earlier", "other", "other=a\\\n client.id=inside"]
    files = [tmp_path / f"{number}.properties" for number in range(40 * rounds)]
    for file in files:
        key = chance.choice(["client.id", " client\\.id", "cli\\\n  ent.id"]) + chance.choice(
            ["=", " = ", ":", "\t", " := "]
        )
        entry = key + "".join(chance.choices(pieces, k=8)) + "z"
        file.write_bytes(chance.choice(["\n", "\r\n", "\r"]).join([*chance.choices(lines, k=3), entry, "#"]).encode())
    (tmp_path / "Read.java").write_text(READ_PROPERTIES)
    java = subprocess.run(["java", tmp_path / "Read.java", *files], check=True, capture_output=True, text=True)
    for file, expected in zip(files, java.stdout.split(), strict=True):
        # Kafka trims what it is given.
        value = bytes.fromhex(expected).decode().strip()
        assert dipper.value("SET kafka.consumer.client.id", "-F", file) == f"kafka.consumer.client.id={value}"
