"""The web port's API: its formats, sessions and listings, and the guards around it."""

import csv
import http.client
import io
import json
import random
import re
import socket
import subprocess
from contextlib import closing

import pytest

from devtools.cache import ROOT
from devtools.loopback import wait_until
from tests.helpers.guarding import PLANTED, audit_records
from tests.helpers.harness import Dipper
from tests.helpers.peers import pa, pq
from tests.helpers.serving import ENDLESS, EVERY_TYPE, NAMES, NUMBERS, STORED, await_jobs, serve
from tests.helpers.web import MASKED, POSTS, Api, stock_posts, with_passwords, write_posts

AS_JSON = {"Content-Type": "application/json"}


@pytest.fixture
def api(server):
    return Api(server)


@pytest.fixture(scope="module")
def home(request, kafka, tmp_path_factory):
    program = Dipper(request.config.getoption("dipper"), tmp_path_factory.mktemp("api") / "home")
    stock_posts(kafka, program, "api.posts")
    program.answers("CREATE INDEX by_id ON TABLE posts (id); GRANT SELECT (id) ON TABLE posts TO USER cy")
    return program


@pytest.fixture(scope="module")
def guarded(home, kafka):
    settings = {"dipper.server.web.lag.interval": "200ms", "dipper.server.web.hosts": "Console.Example.com:443"}
    with serve(home, with_passwords(home.home.parent) | settings, "-b", kafka.servers) as running:
        yield running


@pytest.mark.parametrize("form", ["json", "jsonl", "csv", "tsv"])
@pytest.mark.parametrize("query", [EVERY_TYPE, "SELECT n FROM numbers ORDER BY n", "SELECT 1 FROM numbers WHERE n < 0"])
def test_rows_are_those_of_the_command_line(api, stocked, form, query):
    printed = subprocess.check_output(stocked.command("--outputformat", form, "-e", query))
    assert api.query(query, format=form).body == printed


def test_parquet_is_read_by_pyarrow(api):
    def read(query):
        return pq.read_table(pa.BufferReader(api.query(query, format="parquet").body))

    table = read(EVERY_TYPE)
    assert table.column_names == NAMES
    plain = {name: value for name, kind, _, value in STORED if "<" not in kind and kind not in ("float", "char(4)")}
    assert plain.items() <= table.to_pylist()[0].items()
    assert table.to_pylist()[0]["record"] == {"id": 4}
    assert read("SELECT n FROM numbers ORDER BY n DESC")["n"].to_pylist() == list(reversed(range(NUMBERS)))
    empty = read("SELECT n, n, NULL AS nothing FROM numbers WHERE n < 0")
    assert (empty.num_rows, empty.column_names) == (0, ["n", "n_1", "nothing"])
    assert "only a query's rows" in api.query("SHOW TABLES", format="parquet").error["message"]


def test_spreadsheets_csv(api):
    query = (
        "SELECT '=1+1' AS `=a`, -5 AS n, ' +x' AS p, 'a;@b' AS s, 'a-b, é' AS t, CAST('-k' AS BINARY) AS b, NULL AS z"
    )
    body = api.query(query, format="spreadsheet").body.decode()
    assert body == "\ufeff'=a,n,p,s,t,b,z\n'=1+1,-5, '+x,a;'@b,\"a-b, é\",'-k,\n"
    assert "\n=1+1," in api.query(query, format="csv").body.decode()


def test_no_text_becomes_a_formula_under_any_separator(api, rounds):
    chance = random.Random(14)
    texts = ["".join(chance.choices('=+-@＝;,\t\r\n" a', k=chance.randint(1, 6))) for _ in range(500 * rounds)]  # noqa: RUF001
    request = {
        "sql": f"SELECT 'x' AS a, t FROM (SELECT explode(array({', '.join('?' * len(texts))})) AS t) e",
        "parameters": texts,
    }
    body = api.send("query", json.dumps(request), AS_JSON, format="spreadsheet").body.decode("utf-8-sig")
    assert [t.replace("'", "") for _, t in csv.reader(io.StringIO(body, newline=""))] == ["t", *texts]
    for separator in ",;\t":
        cells = [cell for row in csv.reader(io.StringIO(body, newline=""), delimiter=separator) for cell in row]
        assert not [cell for cell in cells if re.match(r"\s*[=+\-@＝]", cell)]  # noqa: RUF001


def test_events_of_a_script(api):
    script = "SET x=1;\nSELECT 9007199254740993L AS n, unhex('ff00') AS b, array(binary('é')) AS a, NULL AS z;\n  SELECT 'é', nope"
    events = [event for event in api.query(script, format="events").lines() if "progress" not in event]
    assert [next(iter(event)) for event in events] == [
        "script",
        "job",
        "done",
        "job",
        "columns",
        "rows",
        "done",
        "job",
        "error",
    ]
    assert events[0]["script"] == {"statements": 3, "has_secret": False}
    assert events[4]["columns"][0] == {"name": "n", "type": "bigint"}
    assert events[5]["rows"] == [["9007199254740993", "0xff00", '["é"]', None]]
    assert (events[6]["done"]["stats"]["rows"], events[6]["done"]["is_cut"]) == (1, False)
    assert (events[8]["error"]["line"], events[8]["error"]["column"]) == (3, 15)


@pytest.mark.parametrize(
    ("script", "line", "column"),
    [
        ("SELECT 'é'; SELECT nope", 1, 20),
        ("SELECT 1;\r\n-- why\r\n/* a */ SELECT\r\n nope", 4, 2),
        ("SELECT 1 +\n\n", 1, 11),
    ],
)
def test_an_error_has_its_place_in_the_body(api, script, line, column):
    reply = api.query(script)
    assert (reply.status, reply.error["line"], reply.error["column"]) == (400, line, column)


@pytest.mark.parametrize(("limit", "is_cut"), [(0, True), (2048, True), (NUMBERS - 1, True), (NUMBERS, False)])
def test_limit(api, limit, is_cut):
    events = api.query("SELECT n FROM numbers", format="events", limit=limit).lines()
    assert sum(len(event.get("rows", [])) for event in events) == limit
    assert events[-1]["done"]["is_cut"] == is_cut


def test_parameters_and_variables_stay_values(api):
    values = ["'; DROP TABLE numbers; -- ${x}", 2**53 + 1, 0.5, True, None]
    request = json.dumps({"sql": "SELECT ?, ?, ?, ?, ?", "parameters": values})
    assert [list(row.values()) for row in api.send("query", request, AS_JSON).json()] == [values]
    assert api.rows("\ufeffSELECT ${n}", **{"hivevar:n": "7"}) == [[7]]


@pytest.mark.parametrize(
    ("route", "body", "options", "status", "words"),
    [
        ("query", " -- nothing ;", {}, 400, "holds no statement"),
        ("query", "SELECT 1".encode("utf-16"), {}, 400, "saved as UTF-16"),
        ("query", "SELECT 1", {"format": "xml"}, 400, "format"),
        ("query", "SELECT 1", {"fromat": "csv"}, 400, "did you mean 'format'"),
        ("query", "SELECT 1", {"limit": "-1"}, 400, "limit"),
        ("query", "SELECT 1", {"database": "nowhere"}, 400, "no database `nowhere`"),
        ("query", "SELECT 1", {"session": "s" * 101}, 400, "100 bytes"),
        ("query", "SELECT 1;" * 10_001, {}, 400, "10000 statements"),
        ("query", "SELECT 1", {"headers": AS_JSON}, 400, "is not JSON"),
        ("query", "[" * 100_000, {"headers": AS_JSON}, 400, "nested deeper"),
        ("query", '{"query": "SELECT 1"}', {"headers": AS_JSON}, 400, "other members"),
        ("query", '{"sql": "SELECT ?", "parameters": [[]]}', {"headers": AS_JSON}, 400, "a parameter must be"),
        ("query", '{"sql": "SELECT ?", "parameters": [1e999]}', {"headers": AS_JSON}, 400, "too large"),
        ("query", "DROP TABLE numbers", {"read_only": "true"}, 403, "read-only"),
        ("query", "SOURCE /etc/passwd", {}, 400, "a file on the server"),
        ("query", "SELECT 1", {"hiveconf:spark.master": "local"}, 403, "only an administrator"),
        ("query", None, {}, 405, "POST /api/v1/query"),
        ("queries", None, {}, 404, "there is no route"),
        ("tables", None, {}, 400, "needs the parameter in"),
        ("complete", "{}", {}, 400, "each side of the cursor"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_requests(api, route, body, options, status, words):
    reply = api.send(route, body, **options)
    assert reply.status == status
    assert words in " ".join(map(str, reply.error.values()))


@pytest.mark.parametrize(
    ("head", "words"), [(b"Content-Length: 16777217\r\n", b"longer than 16 MiB"), (b"", b"no statement")]
)
def test_a_body_that_is_too_long_or_missing_is_not_waited_for(stocked, head, words):
    with (
        serve(stocked, {"hive.server2.thrift.login.timeout": "1h"}) as server,
        socket.create_connection(("127.0.0.1", server.web_port), 60) as client,
    ):
        client.sendall(b"POST /api/v1/query HTTP/1.1\r\nHost: localhost\r\n%s\r\n" % head)
        assert words in client.makefile("rb").read()


def test_a_failure_after_the_first_rows_breaks_the_reply(api):
    with pytest.raises(http.client.IncompleteRead):
        api.query(f"SELECT repeat('x', 50), assert_true(n < {NUMBERS - 1}) FROM numbers", format="csv")


def test_a_named_session_is_its_users_own(server):
    ann, bea = Api(server, "ann", session="one"), Api(server, "bea", session="one")
    assert ann.query("USE shop; SET hivevar:n=5; CREATE TEMPORARY TABLE t AS SELECT 1 AS a").json() == {
        "rows_written": 1
    }
    assert ann.rows("SELECT ${n} + a, current_database(), current_user() FROM t") == [[6, "shop", "ann"]]
    for other in bea.query("SELECT * FROM shop.t"), ann.query("SELECT * FROM shop.t", session="two"):
        assert "no table `t`" in other.error["message"]
    assert Api(server).rows("SELECT current_user()") == [["anonymous"]]
    ann.send("logout", "")
    assert ann.rows("SELECT current_database()") == [["default"]]


def test_the_longest_unused_of_a_users_sessions_gives_way(server):
    api = Api(server, "busy")
    for number in range(33):
        api.query("USE shop", session=str(number)).json()
    assert [api.rows("SELECT current_database()", session=name) for name in "10"] == [[["shop"]], [["default"]]]


@pytest.mark.parametrize("form", ["json", "events", "parquet"])
def test_hanging_up_cancels(server, form):
    api = Api(server, f"leaver_{form}")
    with closing(api.begin("query", ENDLESS, format=form)):
        wait_until(lambda: api.get("jobs"), "the job had begun")
    await_jobs(server, running=0, compiling=0, fetching=0)
    [job] = api.get("jobs")
    assert (job["state"], job["error"]) == ("CANCELLED", "the client hung up")
    assert api.get("log", job=job["id"])[-1] == "CANCELLED: the client hung up"


def test_following_from_the_end(dipper, kafka):
    stock_posts(kafka, dipper, "api.followed")
    following = {"hiveconf:dipper.follow": "true", "hiveconf:dipper.follow.from": "end"}
    with (
        serve(dipper) as server,
        closing(Api(server).begin("query", "SELECT id FROM posts", format="jsonl", limit=2, **following)) as asked,
    ):
        reply = asked.getresponse()
        write_posts(kafka, "api.followed", [5000])
        assert reply.readline() == b'{"id":5000}\n'
        write_posts(kafka, "api.followed", [5001])
        assert reply.read() == b'{"id":5001}\n'


def test_listings_and_completion(guarded):
    bea = Api(guarded, "bea")
    assert bea.get("databases") == ["default", "kafka"]
    assert [(table["name"], table["kind"]) for table in bea.get("tables", **{"in": "default"})] == [("posts", "topic")]
    table = bea.get("table", name="API.posts", **{"in": "kafka"})
    assert table["logs"] == [{"partition": n, "earliest": 0, "latest": POSTS // 2} for n in range(2)]
    assert (table["is_sampled"], table["topic"], table["columns"][3]["fields"][0]) == (
        True,
        "api.posts",
        {"name": "name", "type": "string"},
    )
    assert [topic["offsets"] for topic in bea.get("topics") if topic["topic"] == "api.posts"] == [POSTS]
    [index] = bea.get("indexes")
    assert (index["table"], index["name"], index["covered_offsets"]) == ("posts", "by_id", POSTS)
    asked = json.dumps({"before": "SELECT 'é', author.na", "after": " FROM posts"})
    assert bea.send("complete", asked).json() == {"typed": "author.na", "words": ["author.name"]}
    assert bea.get("jobs") == []


def test_masks_and_grants_hold_on_every_route(guarded, home):
    ann, cy = Api(guarded, "ann"), Api(guarded, "cy")
    query = "SELECT card, `__value`, `__key` FROM posts WHERE id = 5"
    assert ann.rows(query) == [[MASKED, None, None]]
    assert pq.read_table(pa.BufferReader(ann.query(query, format="parquet").body))["card"].to_pylist() == [MASKED]
    events = ann.query(query, format="events")
    assert PLANTED.encode() not in events.body
    assert events.lines()[-1]["done"]["stats"]["records_read"] == 0
    table = ann.get("table", name="posts", **{"in": "default"})
    assert (table["is_restricted"], table["logs"], table["topic"]) == (True, [], "")
    assert [index["covered_offsets"] for index in ann.get("indexes")] == [None]
    assert (ann.get("databases"), ann.get("topics")) == (["default"], [])
    assert ann.send("table", name="api.posts", **{"in": "kafka"}).status == 403
    assert [column["name"] for column in cy.get("table", name="posts", **{"in": "default"})["columns"]] == ["id"]
    asked = json.dumps({"before": "SELECT car", "after": " FROM posts"})
    assert "card" not in cy.send("complete", asked).json()["words"]
    assert [cy.query("SELECT card FROM posts", format=form).status for form in ("csv", "parquet")] == [403, 403]

    [job, *_] = ann.get("jobs")
    assert "has no job" in cy.send("log", job=job["id"]).error["message"]
    assert ann.query("SELECT 1", doAs="bea").status == 403
    trail = {(each["reqUser"], each["result"], each["cliType"]) for each in audit_records(home)}
    assert {("ann", 1, "web"), ("cy", 0, "web")} <= trail


def test_a_pipes_lag_is_noted_for_its_owner_and_leaves_no_trail(guarded, home):
    bea, ann = Api(guarded, "bea"), Api(guarded, "ann")
    for api, name in (bea, "of_bea"), (ann, "of_ann"):
        api.query(
            f"CREATE TABLE {name}_ids (id BIGINT); CREATE PIPE {name} AS INSERT INTO {name}_ids SELECT id FROM posts"
        ).json()

    def lags():
        [pipe] = bea.get("pipes")
        return [lag for _, lag in pipe["lag_history"]]

    wait_until(lambda: lags() != [], "a lag was noted")
    bea.query("RUN PIPE of_bea").json()
    trail, count = audit_records(home), len(lags())
    wait_until(lambda: len(lags()) > count + 2, "more were noted")
    assert (lags()[0], lags()[-1]) == (POSTS, 0)
    assert audit_records(home) == trail
    assert [(pipe["name"], pipe["lag"], pipe["lag_history"]) for pipe in ann.get("pipes")] == [("of_ann", None, [])]
    for api, name in (bea, "of_bea"), (ann, "of_ann"):
        api.query(f"DROP PIPE {name}; DROP TABLE {name}_ids").json()


def test_logins_and_cookies(guarded):
    stranger = Api(guarded)
    for api in stranger, Api(guarded, "ann", "wrong"), Api(guarded, "nobody"):
        reply = api.query("SELECT 1")
        assert (reply.status, reply.headers["WWW-Authenticate"]) == (401, 'Basic realm="Dipper"')
    assert [stranger.send(path).status for path in ("/", "/healthz", "/metrics", "/api/v1/jobs")] == [
        200,
        200,
        200,
        401,
    ]

    cookie, *flags = Api(guarded, "ann").send("session").headers["Set-Cookie"].split("; ")
    assert {"HttpOnly", "SameSite=Strict"} <= set(flags)
    assert stranger.send("session", headers={"Cookie": cookie}).json()["user"] == "ann"
    assert Api(guarded, "bea").send("session", headers={"Cookie": cookie}).json()["user"] == "bea"
    assert stranger.send("session", headers={"Cookie": cookie.replace("=YW5u.", "=YmVh.")}).status == 401
    assert "Max-Age=0" in stranger.send("logout", "", {"Cookie": cookie}).headers["Set-Cookie"]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
        (
            {"Host": "console.example.com", "Origin": "https://console.example.com", "Sec-Fetch-Site": "same-origin"},
            200,
        ),
        ({"Host": "rebound.example.net"}, 403),
        ({"Host": "localhost.example.net"}, 403),
        ({"Host": ""}, 403),
        ({"Origin": "http://example.net"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:1", "Origin": "http://localhost:2"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
    ],
)
def test_hosts_and_origins(guarded, headers, status):
    api = Api(guarded, "bea")
    replies = api.send("query", "SELECT 1", headers), api.send("jobs", None, headers)
    assert [reply.status for reply in replies] == [status, status]
    for reply in *replies, api.send("/"):
        assert reply.headers["Content-Security-Policy"].startswith("default-src 'none'; script-src 'self';")
        assert "unsafe" not in reply.headers["Content-Security-Policy"]
        assert (reply.headers["X-Content-Type-Options"], reply.headers["Access-Control-Allow-Origin"]) == (
            "nosniff",
            None,
        )


def test_an_unread_body_is_not_taken_for_a_request(server):
    inner = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"
    with socket.create_connection(("127.0.0.1", server.web_port)) as client:
        client.sendall(
            b"POST /api/v1/logout HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s" % (len(inner), inner)
        )
        assert client.makefile("rb").read().count(b"HTTP/1.1 200") == 1


def test_the_manuals_curl_commands(dipper, kafka, table, tmp_path):
    table("page STRING, country STRING, added INT", [{"page": "Oslo", "country": "NO", "added": 3}], name="edits")
    page = (ROOT / "docs/http-api.md").read_text()
    with serve(dipper) as server:
        for commands, shown in re.findall(r"```sh\n(.*?)```\n(?:\n```json\n(.*?)```)?", page, re.DOTALL):
            script = commands.replace("localhost:10002", f"localhost:{server.web_port}").replace("curl ", "curl -fsS ")
            printed = subprocess.check_output(["bash", "-ec", script], cwd=tmp_path, text=True)
            assert not shown or printed == shown
    assert pq.read_table(tmp_path / "edits.parquet")["page"].to_pylist() == ["Oslo"]
