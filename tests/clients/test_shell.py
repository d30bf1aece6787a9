"""The shell, driven through a pseudo-terminal."""

import re
import stat

import pytest
from wcwidth import wcswidth

from tests.helpers.harness import producer, send
from tests.helpers.terminal import Terminal

UP, LEFT, CTRL_C, CTRL_D, CTRL_R = "\x1b[A", "\x1b[D", "\x03", "\x04", "\x12"
ENDLESS = "SELECT max(a.pos * b.pos + c.pos) FROM {0} a, {0} b, {0} c;".format(
    "(SELECT posexplode(split(space(9999), ' ')))"
)


@pytest.fixture(scope="module")
def visits(kafka):
    kafka.create_topic("visits")
    kafka.create_topic("visitors.eu-1")
    send(producer(kafka), "visits", [{"page": "東京タワー", "pageviews": 12, "client": {"browser": "lynx"}}])


def cell(lines):
    return lines[3].strip("| ")


def test_statement_over_several_lines_is_timed_recalled_and_edited(dipper):
    with Terminal(dipper) as terminal:
        lines = terminal.enter("SELECT 'a;\rb' -- c;\r|| 'é' x;")
        assert lines[:-1] == ["+--------+", "| x      |", "+--------+", "| a;\\nbé |", "+--------+"]
        assert re.fullmatch(r"1 row in \d+\.\d{3} s", lines[-1])
        assert terminal.lines[1] == "   ...> b' -- c;"
        assert "| a;\\nbé漢 |" in terminal.enter(f"{UP}{LEFT * 4}漢")
        terminal.type(CTRL_D)
        assert terminal.process.wait(60) == 0


def test_history_lasts_is_private_and_is_shared(dipper):
    with Terminal(dipper) as one, Terminal(dipper) as other:
        one.enter("SELECT 41 + 1;")
        other.enter("SELECT\r'é';")
        one.enter("SET kafka.consumer.sasl.password=${env:SAFE};")
        one.enter("SET kafka.consumer.sasl.password=unsafe;")
    assert stat.S_IMODE((dipper.home / "history").stat().st_mode) == 0o600
    with Terminal(dipper) as terminal:
        listed = [line[6:] for line in terminal.enter("!history")]
        assert listed == ["SELECT 41 + 1;", "SELECT 'é';", "SET kafka.consumer.sasl.password=${env:SAFE};", "!history"]
        assert "|  42 |" in terminal.enter(f"{CTRL_R}41")


@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        ("SEL", "SELECT"),
        ("select * from visits wher", "select * from visits where"),
        ("select * from sto", "select * from stock"),
        ("select * from visito", "select * from `visitors.eu-1`"),
        ("describe kafka.visito", "describe kafka.`visitors.eu-1`"),
        ("select * from stock s where s.un", "select * from stock s where s.`unit price`"),
        (f"select pagev from visits{LEFT * 12}", "select pageviews from visits"),
        ("select * from visits where client.b", "select * from visits where client.browser"),
        ("select get_js", "select get_json_object("),
        ("set dipper.bad", "set dipper.bad.records="),
        ("!outp", "!outputformat"),
    ],
)
def test_completion(dipper, kafka, visits, typed, completed):
    dipper.answers("CREATE TABLE stock (`unit price` INT)")
    with Terminal(dipper, "-b", kafka.servers) as terminal:
        terminal.type(typed + "\t")
        terminal.wait_for(re.escape(f"dipper> {completed}"))


def test_completion_lists_choices_and_a_pasted_tab_stays_one(dipper, kafka, visits):
    with Terminal(dipper, "-b", kafka.servers) as terminal:
        assert cell(terminal.enter("SELECT length('sel\tx');")) == "5"
        terminal.type("SELECT 1 FROM visits\rWHERE page\t")
        terminal.wait_for(r" +\.\.\.> WHERE page")
        terminal.wait_until(lambda lines: lines[-2].split() == ["page", "pageviews"])


def test_commands(dipper, tmp_path):
    (tmp_path / "script.sql").write_text("CREATE DATABASE shop; CREATE TABLE stock (n INT);")
    with Terminal(dipper) as terminal:
        assert any(line.startswith("  !outputformat FORMAT") for line in terminal.enter("help"))
        assert "upper(" in terminal.enter("help upper;")[0]
        assert terminal.enter(f"!run {tmp_path}/script.sql")[0].startswith("done in ")
        assert cell(terminal.enter("!tables")) == "stock"
        assert terminal.enter("!describe stock")[3].split()[1:4] == ["n", "|", "int"]
        for command in "!outputformat CSV2", "!set showHeader false", "!set showelapsedtime false":
            assert terminal.enter(command) == []
        assert terminal.enter("!sql SELECT 1, 2") == ["1,2"]
        assert terminal.enter("!set")[0].split() == ["outputformat", "csv"]
        assert terminal.enter("!tabels") == ['error: there is no command "!tabels"', "hint: did you mean '!tables'?"]
        assert terminal.enter("SELECT nothing;")[0] == "error: there is no column `nothing`"
        terminal.enter("USE shop;")
        assert terminal.lines[-1] == "shop>"
        terminal.type("!quit\r")
        assert terminal.process.wait(60) == 0


@pytest.mark.parametrize("columns", [40, 80, 200])
def test_tables_fit_and_align_and_lose_nothing(dipper, columns):
    text = "漢字かな😀e\u0301" * 30
    with Terminal(dipper, columns=120) as terminal:
        terminal.resize(columns)
        terminal.enter(f"SELECT 12345 n, concat('\\u001b[2J\\u202e', repeat('{text[:7]}', 30)) t;")
        lines = [
            line for line in re.sub(r"\x1b\[\d*m", "", terminal.raw.decode()).split("\r\n") if line[:1] in ("+", "|")
        ]
    assert {wcswidth(line) for line in lines} == {columns}
    assert "".join(line.split("|")[2].strip() for line in lines[3:-1]) == "\\x1b[2J\\u202e" + text
    assert b"\x1b[2J" not in terminal.raw


def test_too_many_columns_go_down_the_page_and_ddl_is_plain(dipper):
    with Terminal(dipper) as terminal:
        lines = terminal.enter(f"SELECT {', '.join(f'1000000 + {n} c{n}' for n in range(9))};")
        assert lines[-11:-1] == [*(f"c{n}  100000{n}" for n in range(9)), ""]
        assert terminal.enter("CREATE TABLE t (n INT); SHOW CREATE TABLE t;")[1:3] == [
            "CREATE TABLE `t`(",
            "  `n` int)",
        ]


def test_ctrl_c_cancels_a_query_or_a_line_and_keeps_the_shell(dipper):
    with Terminal(dipper, columns=250) as terminal:
        terminal.type(ENDLESS + "\r")
        terminal.wait_for(r"working, \d+ s")
        terminal.type(CTRL_C)
        terminal.await_prompt()
        assert "cancelled" in terminal.lines[-2]
        terminal.type("SELECT 'unfinished\rand")
        terminal.wait_for(r" +\.\.\.> and")
        terminal.type(CTRL_C)
        terminal.await_prompt()
        assert cell(terminal.enter("SELECT 7;")) == "7"


def test_progress_bar_has_records_rate_and_time_left_and_leaves_no_trace(dipper, kafka, new_topic):
    topic = new_topic([{"n": n} for n in range(100_000)])
    slow = f"SELECT max(sha2(repeat(msg, 1000), 512)) FROM {topic};"
    with Terminal(dipper, "-b", kafka.servers) as terminal:
        terminal.type(slow + "\r")
        terminal.wait_for(r"\[#*\.+\] +\d+%  [\d.k]+ of 100.0k records, [\d.k]+/s, \d+ s left")
        terminal.await_prompt()
        assert not any("left" in line for line in terminal.lines)
        assert terminal.lines[-2].endswith("100,000 records read")


@pytest.mark.parametrize(
    ("environment", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)]
)
def test_colour(dipper, environment, coloured):
    with Terminal(dipper, **environment) as terminal:
        terminal.enter("SELECT 1; SELECT nothing;")
        assert bool(re.search(rb"\x1b\[\d+m", terminal.raw)) == coloured
