"""A REST catalog's logins, vended keys and bad days, and its tables on a server."""

import base64
import json
import time

import pytest

from devtools.lake.proxy import Reply
from devtools.loopback import free_ports
from tests.helpers.aws import MARKER, Account, S3Front
from tests.helpers.guarding import CHECKED, PLANTED, denial, sessions
from tests.helpers.harness import numbers
from tests.helpers.iceberg import rows_of
from tests.helpers.rest_catalog import Gateway, OAuth, Vendor, is_commit, json_reply, new_namespace, peer_of, refusal
from tests.helpers.serving import serve
from tests.helpers.stores import NO_AWS

SECRET = f"s:e+c/r&t={MARKER}"
HASTY = {"rest.client.max-retries": "1"}


@pytest.fixture(scope="module")
def peer(rest):
    return peer_of(rest)


@pytest.fixture
def shop(peer, dipper, rest):
    """A namespace with the table `t`."""
    name = new_namespace(peer)
    dipper.given(rest.settings()).answers(f"CREATE TABLE rest.{name}.t AS SELECT 1 n, '{PLANTED}' card")
    return name


def add_and_sum(shop):
    return f"INSERT INTO rest.{shop}.t VALUES (2, ''); SELECT sum(n) FROM rest.{shop}.t"


def numbers_in(peer, shop):
    return sorted(n for n, _ in rows_of(peer.load_table((shop, "t"))))


def test_oauth2_tokens_are_shared_renewed_and_replaced_when_refused(dipper, rest, shop):
    oauth = OAuth("dipper", SECRET, seconds=2)
    with Gateway(rest, oauth) as gateway, Gateway(rest, oauth) as provider:
        options = {"credential": "dipper:${env:SECRET}", "oauth2-server-uri": f"{provider.uri}/oauth/tokens"}
        settings = gateway.settings(options | {"scope": "PRINCIPAL_ROLE:ALL", "header.Api-Key": "for the catalog"})
        with serve(dipper, settings, SECRET=SECRET) as server, sessions(server) as connect:
            ann, end = connect("ann"), time.time() + oauth.seconds + 0.3
            while time.time() < end:
                assert ann(f"SELECT n FROM rest.{shop}.t") == [(1,)]
                time.sleep(0.1)
            assert oauth.refusals == 0
            assert 2 <= len(provider.seen) < len(gateway.seen)
            oauth.expiries.clear()
            assert ann(add_and_sum(shop)) == [(3,)]
    assert b"scope=PRINCIPAL_ROLE%3AALL" in provider.seen[0].body
    assert "Api-Key" not in provider.seen[0].headers
    assert all(MARKER not in str(request) for request in gateway.seen)


@pytest.mark.parametrize(
    ("options", "header"),
    [
        ({"token": "${env:SECRET}"}, f"Bearer {SECRET}"),
        (
            {"rest.auth.type": "basic", "rest.auth.basic.username": "ann", "rest.auth.basic.password": SECRET},
            f"Basic {base64.b64encode(f'ann:{SECRET}'.encode()).decode()}",
        ),
        ({"header.Authorization": f"Key {SECRET}"}, f"Key {SECRET}"),
    ],
)
def test_fixed_logins(dipper, rest, shop, options, header):
    with Gateway(rest) as gateway:
        program = dipper.given(gateway.settings(options), SECRET=SECRET)
        assert program.value(add_and_sum(shop)) == "3"
    assert {request.headers["Authorization"] for request in gateway.seen} == {header}
    assert MARKER not in program.call("-e", f"SET; DESCRIBE FORMATTED rest.{shop}.t").stdout


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({}, "check iceberg.catalog.rest.token, or set credential"),
        ({"token": SECRET}, 'status 401, "Bearer [hidden] is not valid"'),
        (
            {"credential": f"dipper:{SECRET}"},
            'gives no token for the catalog `rest`: status 401, "invalid_client not [hidden]"',
        ),
        ({"rest.auth.type": "google"}, "rest.auth.type"),
        ({"header.Key": "${env:LINES}"}, "is not a valid header"),
        ({"uri": ""}, "iceberg.catalog.rest.uri is missing"),
        ({"uri": f"http://ann:{MARKER}@127.0.0.1:1"}, "without a user or password"),
    ],
)
def test_a_refused_login_says_why_and_shows_no_secret(dipper, rest, options, said):
    with Gateway(rest, OAuth("dipper", "another")) as gateway:
        message = dipper.given(gateway.settings(options), LINES=f"a\r\nb: {MARKER}").error("SELECT * FROM rest.a.b")
    assert said in message
    assert MARKER not in message
    assert len(gateway.seen) <= 1


def test_sigv4_agrees_with_botocore(dipper, rest, shop):
    account, signers = Account(), set()

    def answer(request, forward):
        signers.add(account.signer_of(request.method, request.url, request.headers, request.body))
        request.url = request.url.replace("/arn%3Aaws%3As3tables%2Fb/", "/")
        return forward(request)

    options = {"rest.sigv4-enabled": "true", "rest.signing-name": "s3tables", "warehouse": "arn:aws:s3tables/é b"}
    variables = NO_AWS | account.new_keys("ann", 3600).variables | {"AWS_REGION": "eu-west-1"}
    odd = f"rest.{shop}.inner.`a b+é`"
    with Gateway(rest, answer) as gateway:
        program = dipper.given(gateway.settings(options | {"prefix": "arn%3Aaws%3As3tables%2Fb"}), **variables)
        program.answers(
            f"CREATE DATABASE rest.{shop}.inner; CREATE TABLE {odd} AS SELECT 'ø' s; SHOW TABLES IN rest.{shop}"
        )
        assert program.value(f"SELECT s FROM {odd}; DROP TABLE {odd} PURGE") == "ø"
    assert signers == {"ann eu-west-1 s3tables"}


def spoiling_first_commit(spoil):
    """`spoil(request, forward)` answers the first commit."""
    commits = []

    def answer(request, forward):
        commits.extend([request] * is_commit(request))
        return spoil(request, forward) if commits == [request] else forward(request)

    return answer, commits


@pytest.mark.parametrize(
    "reply", [None, refusal(500, "oops"), Reply(504, b"<html>"), Reply(200, b"<html>"), refusal(409, "sent twice")]
)
def test_a_commit_that_was_made_is_found_and_not_sent_again(dipper, rest, peer, shop, reply):
    answer, commits = spoiling_first_commit(lambda request, forward: forward(request) and reply)
    with Gateway(rest, answer) as gateway:
        assert dipper.given(gateway.settings()).value(add_and_sum(shop)) == "3"
    assert (len(commits), numbers_in(peer, shop)) == (1, [1, 2])


@pytest.mark.parametrize("reply", [None, refusal(503, "busy")])
def test_a_commit_of_unknown_outcome_keeps_its_files(dipper, rest, peer, shop, reply):
    answer, commits = spoiling_first_commit(lambda *_: reply)
    with Gateway(rest, answer) as gateway:
        assert "may or may not have been carried out" in dipper.given(gateway.settings()).error(add_and_sum(shop))
        [late] = commits
        assert numbers_in(peer, shop) == [1]
        late.url = rest.uri + late.url
        assert late.send().status == 200
    assert numbers_in(peer, shop) == [1, 2]


@pytest.mark.parametrize("status", [409, 429])
def test_a_commit_that_was_not_made_is_tried_again(dipper, rest, peer, shop, status):
    answer, commits = spoiling_first_commit(lambda *_: refusal(status, "not now"))
    with Gateway(rest, answer) as gateway:
        assert dipper.given(gateway.settings()).value(add_and_sum(shop)) == "3"
    assert (len(commits), numbers_in(peer, shop)) == (2, [1, 2])


def test_a_commit_does_not_go_to_a_new_table_of_the_same_name(dipper, rest, peer, shop):
    def replace_table(request, forward):
        schema = peer.load_table((shop, "t")).schema()
        peer.drop_table((shop, "t"))
        peer.create_table((shop, "t"), schema)
        return forward(request)

    with Gateway(rest, spoiling_first_commit(replace_table)[0]) as gateway:
        assert "dropped or renamed" in dipper.given(gateway.settings()).error(add_and_sum(shop))
    assert numbers_in(peer, shop) == []


def test_reads_are_retried(dipper, rest, shop):
    replies = [None, refusal(503, "busy"), Reply(200, b'{"defaults": {}, "overrides": {}}', is_cut=True)]
    with Gateway(rest, lambda request, forward: replies.pop() if replies else forward(request)) as gateway:
        assert dipper.given(gateway.settings()).value(f"SELECT n FROM rest.{shop}.t") == "1"


@pytest.mark.parametrize(
    ("path", "reply", "said"),
    [
        ("/config", Reply(404), "check iceberg.catalog.rest.uri, which ends before /v1"),
        ("/config", Reply(302, headers=(("Location", "http://127.0.0.1:1"),)), "status 302"),
        ("/config", Reply(200, b"<html>Please log in</html>"), "does not answer as an Iceberg REST catalog does"),
        ("/config", Reply(200, b'{"a":' + b"[" * 100_000), "does not answer as"),
        ("/tables?", json_reply({"identifiers": [], "next-page-token": "same"}), "does not answer as"),
        ("/tables?", json_reply({"identifiers": [7]}), "does not answer as"),
        ("/tables?", refusal(500, "the database is down"), "the database is down"),
        ("/tables/t", json_reply({}), "does not answer as"),
        (
            "/tables/t",
            json_reply({"metadata": {}, "metadata-location": "s3://b/1.metadata.json"}),
            "s3://b/1.metadata.json",
        ),
        ("/tables/t", refusal(403, "not yours"), "check what the catalog grants this login"),
    ],
    ids=range(10),
)
def test_a_bad_reply_is_named(dipper, rest, peer, path, reply, said):
    shop = new_namespace(peer)
    with Gateway(rest, lambda request, forward: reply if path in request.url else forward(request)) as gateway:
        program = dipper.given(gateway.settings(HASTY))
        assert said in program.error(f"SHOW TABLES IN rest.{shop}; SELECT * FROM rest.{shop}.t")


def test_a_catalog_that_is_down_stops_nothing_else(dipper, rest, shop):
    [port] = free_ports(1)
    down = {"iceberg.catalog.rest.uri": f"http://127.0.0.1:{port}", "iceberg.catalog.rest.rest.client.max-retries": "0"}
    program = dipper.given(rest.settings() | down)
    assert f"the catalog at http://127.0.0.1:{port} cannot be reached" in program.error(f"SELECT * FROM rest.{shop}.t")
    done = program.call("-e", "CREATE TABLE own STORED BY ICEBERG AS SELECT 1 n; DROP TABLE own; SHOW DATABASES")
    assert (done.returncode, "default" in done.stdout, "cannot be reached" in done.stderr) == (0, True, True)


@pytest.fixture
def vending(dipper, rest, s3, shop):
    """Dipper has no keys of its own. The catalog vends them for `a` and `b`, which share a bucket."""
    account = Account()
    with S3Front(s3, account) as front, Gateway(rest, Vendor(account, front.url)) as gateway:
        program = dipper.given(gateway.settings(), **NO_AWS)
        for name in "ab":
            program.answers(
                f"CREATE TABLE rest.{shop}.{name} LOCATION 's3://lake/{shop}/{name}' AS SELECT n FROM {numbers(50)}"
            )
        yield program, gateway.answer, front
        assert front.refused == []


@pytest.mark.parametrize("is_legacy", [False, True])
def test_vended_keys_serve_only_their_own_table(vending, shop, is_legacy):
    program, vendor, front = vending
    vendor.is_legacy = is_legacy
    script = f"""DELETE FROM rest.{shop}.a WHERE n > 3; INSERT INTO rest.{shop}.b SELECT * FROM rest.{shop}.a;
                 SELECT count(*) FROM rest.{shop}.a JOIN rest.{shop}.b USING (n)"""
    assert program.value(script) == "8"
    front.used.clear()
    other = f"SELECT * FROM rest.{shop}.a; CREATE EXTERNAL TABLE f (n INT) LOCATION 's3://lake/{shop}/a/data'; SELECT * FROM f"
    assert "there are no keys for s3a://lake" in program.error(other)
    assert len(front.used) == 1
    shown = program.call(
        "-e", f"DESCRIBE FORMATTED rest.{shop}.a; SHOW CREATE TABLE rest.{shop}.a; EXPLAIN SELECT * FROM rest.{shop}.a"
    )
    assert (shown.returncode, MARKER in shown.stdout) == (0, False)


def test_vended_keys_are_renewed_during_a_statement(vending, shop):
    program, vendor, front = vending
    vendor.seconds = 3
    signer_of, front.used = vendor.account.signer_of, set()

    def slowly(*request):
        signer = signer_of(*request)
        time.sleep(0.5)
        return signer

    vendor.account.signer_of = slowly
    began = time.time()
    program.answers(f"INSERT INTO rest.{shop}.a SELECT * FROM rest.{shop}.a")
    assert time.time() - began > vendor.seconds
    assert len(front.used) > 1


@pytest.mark.long
def test_spark_workers_get_each_tables_keys(vending, shop, spark):
    program = vending[0]
    settings = "".join(f"SET {key}={value};" for key, value in spark.settings.items())
    answer = program.given(**spark.environment).answer(
        f"""{settings} SET hive.execution.engine=spark; SET dipper.spark.small.rows=0;
            INSERT INTO rest.{shop}.b SELECT n + 1 FROM rest.{shop}.a;
            SELECT count(*) FROM rest.{shop}.a JOIN rest.{shop}.b USING (n)"""
    )
    assert (answer.rows, answer.stats["tasks"] > 0) == ([["99"]], True)


def test_grants_and_masks(dipper, rest, peer, shop):
    table = f"rest.{shop}.t"
    with serve(dipper, CHECKED | rest.settings() | rest.settings("twin")) as server, sessions(server) as connect:
        boss, ann, bob = map(connect, ("boss", "ann", "bob"))
        for statement in (
            f"SELECT * FROM {table}",
            f"SELECT * FROM {table}.files",
            f"INSERT INTO {table} VALUES (2, '')",
            f"DROP TABLE {table}",
            f"CREATE TABLE rest.{shop}.mine (n INT)",
            f"CREATE DATABASE rest.{shop}.mine",
            f"DROP DATABASE rest.{shop} CASCADE",
            f"CREATE EXTERNAL TABLE l STORED BY ICEBERG TBLPROPERTIES ('iceberg.catalog'='rest', 'name'='{shop}.t')",
            "SET iceberg.catalog.rest.uri=http://127.0.0.1:1",
        ):
            assert "Permission denied" in denial(ann, statement), statement
        assert (ann("SHOW DATABASES"), ann(f"SHOW TABLES IN rest.{shop}")) == ([("default",)], [])

        boss(f"GRANT SELECT ON {table} TO USER ann; ALTER TABLE {table} ALTER COLUMN card SET MASK 'x'")
        assert ann(f"SELECT * FROM {table}") == [(1, "x")]
        assert [row[:2] for row in ann("SHOW GRANT USER ann")] == [(f"rest.{shop}", "t")]
        boss(f"GRANT ALL ON DATABASE rest.{shop} TO USER bob; GRANT ALL ON DATABASE twin.{shop} TO USER bob")
        assert bob(f"CREATE TABLE rest.{shop}.own AS SELECT 5 n; SELECT * FROM rest.{shop}.own") == [(5,)]
        assert "which has a mask" in denial(bob, f"SELECT * FROM twin.{shop}.t")

        # Another program renames the table, and then replaces it.
        peer.rename_table((shop, "t"), (shop, "u"))
        assert ann(f"SELECT * FROM rest.{shop}.u") == [(1, "x")]
        old = peer.load_table((shop, "u"))
        peer.drop_table((shop, "u"))
        rows = old.scan().to_arrow().select(["card", "n"])
        peer.create_table((shop, "u"), rows.schema).append(rows)
        assert "Permission denied" in denial(ann, f"SELECT * FROM rest.{shop}.u")
        assert bob(f"SELECT * FROM rest.{shop}.u") == [("x", 1)]


@pytest.mark.parametrize("linked_is_masked", [False, True])
def test_no_other_name_gets_round_a_mask_without_grants(dipper, rest, peer, shop, linked_is_masked):
    link = f"STORED BY ICEBERG TBLPROPERTIES ('iceberg.catalog'='rest', 'name'='{shop}.t')"
    masked = "linked" if linked_is_masked else f"rest.{shop}.t"
    owner = dipper.given(rest.settings())
    owner.answers(f"CREATE EXTERNAL TABLE linked {link}; ALTER TABLE {masked} ALTER COLUMN card SET MASK 'x'")
    folder = peer.load_table((shop, "t")).location()
    with serve(owner) as server, sessions(server) as connect:
        ann = connect("ann")
        assert ann(f"SELECT card FROM {masked}") == [("x",)]
        for statement in (
            f"SELECT * FROM {f'rest.{shop}.t' if linked_is_masked else 'linked'}",
            f"SELECT * FROM rest.`{shop}`.t.files" if linked_is_masked else f"DROP TABLE {masked}",
            f"CREATE EXTERNAL TABLE again {link}; SELECT * FROM again",
            f"CREATE EXTERNAL TABLE files (card STRING) STORED AS PARQUET LOCATION '{folder}/data'",
            f"CREATE TABLE rest.{shop}.over (card STRING) LOCATION '{folder}'",
            f"DROP DATABASE rest.{shop} CASCADE",
        ):
            assert "mask" in denial(ann, statement), statement


def test_a_servers_secrets_go_to_no_service_that_a_session_sets(dipper, rest, shop):
    secrets = {"credential": f"dipper:{SECRET}", "token": SECRET, "header.Key": SECRET}
    variables = NO_AWS | Account().new_keys("server", 3600).variables | {"SECRET": SECRET, "AWS_REGION": "eu-west-1"}
    query = f"SELECT n FROM rest.{shop}.t"
    with Gateway(rest, OAuth("dipper", SECRET)) as gateway, Gateway(rest) as other:
        settings = gateway.settings(secrets) | {"hive.users.in.admin.role": "boss"}
        with serve(dipper, settings, **variables) as server, sessions(server) as connect:
            assert "only an administrator" in denial(connect("ann"), f"SET iceberg.catalog.rest.uri={other.uri}")
            boss = connect("boss")
            assert boss(query) == [(1,)]
            assert MARKER not in json.dumps(boss("SET"))
            assert boss(f"SET iceberg.catalog.REST.uri={other.uri}; {query}") == [(1,)]
            assert boss(f"SET iceberg.catalog.rest.token=${{env:SECRET}}; {query}") == [(1,)]
            signed = f"SET iceberg.catalog.rest.rest.sigv4-enabled=true; {query}"
            assert "goes only to the catalogs that it started with" in denial(boss, signed)
            moved = f"RESET; SET iceberg.catalog.rest.oauth2-server-uri={other.uri}; {query}"
            assert "go only to the catalogs that it started with" in denial(boss, moved)
            assert boss(f"RESET; {query}") == [(1,)]
    assert other.seen
    assert all(MARKER not in str(request) and "Authorization" not in request.headers for request in other.seen)
