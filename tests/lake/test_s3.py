"""What only S3 has: keys, endpoints, uploads in parts, and a server that fails."""

import random
import re
import threading
import time

import pytest

from devtools.lake.proxy import HttpProxy, Reply
from devtools.lake.s3 import ACCESS_KEY, SECRET_KEY
from devtools.loopback import free_ports, wait_until
from tests.helpers.crashes import INTO_FILES, Writer, check_pipe_rows
from tests.helpers.guarding import denial, sessions
from tests.helpers.harness import files_in, numbers
from tests.helpers.serving import serve
from tests.helpers.stores import NO_AWS, S3Place, losing_first_answers

HASTY = {"fs.s3a.retry.interval": "1ms"}
SLOW_DOWN = Reply(503, b"<Error><Code>SlowDown</Code><Message>Please reduce your request rate.</Message></Error>")
LARGE = f"""SET fs.s3a.multipart.size=5M; CREATE TABLE large TBLPROPERTIES ('parquet.compression'='uncompressed')
            AS SELECT n, md5(string(n)) hash FROM {numbers(400_000)}"""


@pytest.fixture
def place(dipper, s3):
    place = S3Place(dipper, s3)
    place.dipper.answers("CREATE TABLE u (n INT) PARTITIONED BY (k INT); INSERT INTO u VALUES (1, 1), (2, 2)")
    return place


def test_each_source_of_keys_and_of_the_endpoint(place, dipper, s3, tmp_path):
    endpoint = s3.settings["fs.s3a.endpoint"]
    (tmp_path / "secret").write_text(SECRET_KEY + "\n")
    (tmp_path / "keys").write_bytes(
        f"\ufeff[default]\r\naws_access_key_id=other\r\n\r\n[ lake ]\r\n# a note\r\nAWS_ACCESS_KEY_ID = {ACCESS_KEY}\r\n"
        f"aws_secret_access_key = {SECRET_KEY} \r\n".encode()
    )
    (tmp_path / "config").write_text(
        f"[profile lake]\nregion = eu-west-1\nendpoint_url = {endpoint}/\n[profile role]\nrole_arn = a\n"
    )
    keys = {"AWS_ACCESS_KEY_ID": ACCESS_KEY, "AWS_SECRET_ACCESS_KEY": SECRET_KEY}
    files = {"AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "keys"), "AWS_CONFIG_FILE": str(tmp_path / "config")}
    for settings, variables in [
        ({}, keys | {"AWS_ENDPOINT_URL": endpoint}),
        ({}, files | {"AWS_PROFILE": "lake"}),
        (s3.settings, files | {"AWS_PROFILE": "role"}),
        (s3.settings | {"fs.s3a.secret.key": f"${{file:{tmp_path}/secret}}"}, {"AWS_ACCESS_KEY_ID": "other"}),
        (s3.settings | {"fs.s3a.access.key": "other", "fs.s3a.bucket.lake.access.key": ACCESS_KEY}, {}),
        ({"fs.s3a.endpoint": f"localhost:{s3.port}", "fs.s3a.connection.ssl.enabled": "FALSE"}, keys),
    ]:
        assert dipper.given(settings, **NO_AWS | variables).value("SELECT sum(n) FROM u") == "3", (settings, variables)
    script = "".join(f"SET {key}={value};" for key, value in s3.settings.items())
    assert dipper.given(**NO_AWS).value(script + "SELECT sum(n) FROM u") == "3"
    assert SECRET_KEY not in place.dipper.call("-e", "SET; SET fs.s3a.secret.key; EXPLAIN SELECT * FROM u").stdout


def test_every_spelling_is_one_place(place):
    spelled = place.uri.replace("s3a://lake/", "S3://lake//x/../")
    rows = place.dipper.rows(
        f"CREATE EXTERNAL TABLE v (n INT) STORED AS PARQUET LOCATION '{spelled}/u/k=1/'; SELECT * FROM v"
    )
    assert rows == [["1"]]
    assert "holds the folder of the table `default.v`" in place.dipper.error("DROP TABLE u")


@pytest.mark.parametrize(
    ("settings", "statement", "said"),
    [
        ({"fs.s3a.secret.key": "wrong"}, "SELECT * FROM u", "SignatureDoesNotMatch.*\n.*fs.s3a.secret.key"),
        ({"fs.s3a.access.key": "nobody"}, "MSCK REPAIR TABLE u SYNC PARTITIONS", "InvalidAccessKeyId"),
        ({"fs.s3a.access.key": "reader"}, "INSERT INTO u VALUES (3, 1)", "cannot .* s3a://lake/.*AccessDenied"),
        ({"fs.s3a.access.key": "", "fs.s3a.secret.key": ""}, "SELECT * FROM u", "there are no keys for s3a://lake"),
        ({"fs.s3a.secret.key": ""}, "SELECT * FROM u", "one of fs.s3a.access.key and fs.s3a.secret.key is missing"),
        ({"fs.s3a.aws.credentials.provider": "AnonymousAWSCredentialsProvider"}, "SELECT * FROM u", "needs keys"),
        ({"fs.s3a.auth.profile.name": "none"}, "SELECT * FROM u", "no AWS profile"),
        ({"fs.s3a.encryption.algorithm": "SSE-C"}, "SELECT * FROM u", "not supported"),
        ({}, "CREATE EXTERNAL TABLE v (n INT) LOCATION 's3://absent/v'", "s3a://absent/v.*NoSuchBucket"),
        ({}, "CREATE PIPE p PROPERTIES ('fs.s3a.access.key'='a') AS INSERT INTO u SELECT 1, 1", "a pipe's property"),
        ({}, "CREATE EXTERNAL TABLE v (n INT) LOCATION 's3:///v'", "names no bucket"),
        ({}, "CREATE EXTERNAL TABLE v (n INT) LOCATION 'gs://lake/v'", 'cannot reach the store "gs://"'),
    ],
)
def test_refusal_is_named_and_not_retried(place, settings, statement, said):
    with HttpProxy() as proxy:
        assert re.search(said, place.dipper.given(settings, **proxy.environment).error(statement))
    assert len(set(proxy.requests)) == len(proxy.requests) <= 12
    assert place.dipper.given(settings).call("-e", "SELECT 1").stderr == ""
    assert place.dipper.rows("SELECT * FROM u ORDER BY n") == [["1", "1"], ["2", "2"]]


def test_login_in_a_location_is_refused_and_not_repeated(place):
    said = place.dipper.error("CREATE TABLE v (n INT)\nLOCATION\n's3a://writer:hid/den@lake/v'")
    assert "cannot hold a login" in said
    assert "hid" not in said


def test_unreachable_server_is_named(place):
    [port] = free_ports(1)
    said = place.dipper.given(HASTY | {"fs.s3a.endpoint": f"http://127.0.0.1:{port}"}).error("SELECT * FROM u")
    assert re.search(f"cannot list s3a://lake/.*/u/k=.: S3 at http://127.0.0.1:{port} cannot be reached", said)


@pytest.mark.parametrize(
    "reply",
    [
        SLOW_DOWN,
        Reply(404, b"Not here"),
        Reply(200, b"<html>Please log in</html>"),
        Reply(200, b"<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>"),
        Reply(200, b"<ListBucketResult><IsTruncated>false</IsTruncated></ListBucketResult>", is_cut=True),
        None,
    ],
)
def test_failed_listing_is_no_empty_table(place, reply):
    with HttpProxy(lambda request: reply if "list-type" in request.url else request.send()) as proxy:
        for statement in "SELECT count(*) FROM u", "MSCK REPAIR TABLE u SYNC PARTITIONS", "DROP TABLE u":
            assert "cannot list s3a://lake/" in place.dipper.given(HASTY, **proxy.environment).error(statement)
    assert place.dipper.value("SELECT count(*) FROM u") == "2"


def test_bucket_says_which_region_it_is_in(place):
    def answer(request):
        moved = Reply(301, b"<Error><Code>PermanentRedirect</Code></Error>", (("x-amz-bucket-region", "eu-north-1"),))
        return request.send() if "/eu-north-1/s3/" in request.headers["Authorization"] else moved

    with HttpProxy(answer) as proxy:
        assert place.dipper.given(HASTY, **proxy.environment).value("SELECT sum(n) FROM u") == "3"


def test_encryption_is_asked_for(place):
    asked = []

    def answer(request):
        if request.method == "PUT":
            asked.append(request.headers.get("x-amz-server-side-encryption"))
        return request.send()

    with HttpProxy(answer) as proxy:
        place.dipper.given({"fs.s3a.encryption.algorithm": "AES256"}, **proxy.environment).call(
            "-e", "INSERT INTO u VALUES (3, 1)"
        )
    assert set(asked) == {"AES256"}


def spoiler(seed):
    """Throttles a request, loses it, loses its answer or cuts that short, each one time in twelve."""
    chance = random.Random(seed)

    def answer(request):
        fault = chance.randrange(12)
        if fault < 2:
            return SLOW_DOWN if fault else None
        reply = request.send()
        reply.is_cut = fault == 2
        return None if fault == 3 else reply

    return answer


def test_pipe_through_a_failing_proxy_leaves_each_record_once(place, kafka, new_topic, table, rounds):
    source = table("n INT", new_topic(partitions=3))
    place.dipper.answers(INTO_FILES.format(300))
    with HttpProxy(spoiler(13)) as proxy, Writer(kafka, source) as writer:
        wait_until(lambda: writer.acknowledged > 1000, "there was a backlog")
        statuses = set()
        for run in range(10 * rounds):
            # With few retries some runs fail, in the middle of a commit or of undoing one.
            spoilt = place.dipper.given(HASTY | {"fs.s3a.retry.limit": 1 if run % 2 else 30}, **proxy.environment)
            statuses.add(spoilt.call("-e", "RUN PIPE p").returncode)
            check_pipe_rows(place.dipper, writer)
    assert statuses == {0, 1}
    place.dipper.answers("RUN PIPE p")
    assert [n for n, _ in place.rows("lake")] == list(range(writer.acknowledged))


def test_upload_in_parts_survives_lost_answers_and_leaves_no_parts(place):
    with HttpProxy(losing_first_answers()) as proxy:
        place.dipper.given(HASTY, **proxy.environment).answers(LARGE)
    assert any("partNumber=3" in each for each in proxy.requests)
    assert len(place.rows("large")) == 400_000
    assert sum(each.startswith("DELETE") and "uploadId" in each for each in set(proxy.requests)) == 1


def test_a_slow_copy_goes_on_while_it_makes_progress(place):
    def answer(request):
        reply = request.send()
        if "x-amz-copy-source-range" in request.headers:
            reply.drip_seconds = 6 if "partNumber=2" in request.url else 0
        elif "x-amz-copy-source" in request.headers:
            time.sleep(4)  # The server says nothing until it has copied the whole file.
        return reply

    place.dipper.answers(LARGE)
    impatient = {"fs.s3a.connection.timeout": "3s", "fs.s3a.retry.limit": 0, "fs.s3a.multipart.size": "5M"}
    with HttpProxy(answer) as proxy:
        place.dipper.given(impatient, **proxy.environment).answers("ALTER TABLE large RENAME TO moved")
    assert any("partNumber=3" in each for each in proxy.requests)
    assert sorted(n for n, _ in place.rows("moved")) == list(range(400_000))


def test_killed_upload_is_aborted_at_the_next_start(place):
    def answer(request):
        if "partNumber=2" in request.url:
            return writer.kill()
        return request.send()

    with HttpProxy(answer) as proxy:
        watched = place.dipper.given(**proxy.environment)
        with watched.start("-e", LARGE) as writer:
            writer.wait()
        watched.answers("SELECT 1")
    assert any(each.startswith("DELETE") and "uploadId" in each for each in proxy.requests)
    assert not files_in(place.copy("large"))


def test_file_that_arrives_after_its_writer_was_undone_is_not_read(place):
    held, has_come = [], threading.Event()

    def answer(request):
        if request.method != "PUT" or ".parquet" not in request.url:
            return request.send()
        held.append(request)
        writer.kill()
        return has_come.set()

    with (
        HttpProxy(answer) as proxy,
        place.dipper.given(**proxy.environment).start("-e", "INSERT INTO u VALUES (9, 1)") as writer,
    ):
        assert has_come.wait(60)
    place.dipper.answers("SELECT 1")
    assert held[0].send().status == 200
    assert len(place.rows("u")) == 3
    assert place.dipper.value("SELECT sum(n) FROM u") == "3"


def test_only_an_administrator_steers_a_server(place):
    with serve(place.dipper) as server, sessions(server, "binary") as connect:
        ann = connect("ann")
        assert ann("SELECT sum(n) FROM u") == [(3,)]
        for key in "fs.s3a.endpoint", "dfs.nameservices", "hive.metastore.uris", "dipper.kerberos.keytab":
            assert "only an administrator" in denial(ann, f"SET {key}=localhost")
        assert ann("SELECT '${fs.s3a.secret.key}'") == [("[hidden]",)]


def test_a_servers_keys_stay_with_its_endpoint(place):
    with (
        HttpProxy() as proxy,
        serve(place.dipper.given(**proxy.environment), {"hive.users.in.admin.role": "boss"}) as server,
        sessions(server, "binary") as connect,
    ):
        boss = connect("boss")
        settings = place.dipper.settings
        boss(f"SET fs.s3a.endpoint={settings['fs.s3a.endpoint'].replace('127.0.0.1', 'localhost')}")
        assert "keys for" in denial(boss, "SELECT sum(n) FROM u")
        assert not [request for request in proxy.requests if "localhost" in request]
        assert boss("RESET fs.s3a.endpoint; SELECT sum(n) FROM u") == [(3,)]
