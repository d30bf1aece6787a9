"""Logins, TLS, outages and caching, through a gateway that stands before the real registry."""

import base64
import http.client
import http.server
import json
import signal
import ssl
import subprocess
import threading
from urllib.parse import unquote

import pytest
from confluent_kafka.schema_registry import Schema, SchemaRegistryClient

from devtools.lake.proxy import HttpProxy, Reply
from devtools.loopback import free_ports, wait_until
from tests.helpers.harness import consume
from tests.helpers.logins import Collector
from tests.helpers.schemas import frame, record

KEY = "dipper.schema.registry."


class Gateway(http.server.ThreadingHTTPServer):
    """`refusal(request)` gives a status to answer with, along with `page`, or None to pass the request on."""

    page = b"<h1>No</h1>"

    def __init__(self, registry, refusal=lambda request: None, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.registry, self.refusal, self.paths = registry, refusal, []
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = registry.url.replace(str(registry.port), str(self.server_port)).replace(
            "http", "https" if tls else "http"
        )
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        status, body = self.server.refusal(self), self.server.page
        if not status:
            connection = http.client.HTTPConnection("127.0.0.1", self.server.registry.port)
            connection.request("GET", self.path)
            reply = connection.getresponse()
            status, body = reply.status, reply.read()
            connection.close()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def declare(registry, table):
    """Declares a table of 5,000 framed records that skips bad ones, so that a wrong verdict would show as a count."""
    schema = Schema(json.dumps(record("R", ("a", "int"))), "AVRO")
    value = frame(SchemaRegistryClient({"url": registry.url}).register_schema("access-value", schema), b"\x02")

    def run(url, more=None):
        table("a INT", [value] * 5000, {f"{KEY}url": url, "dipper.bad.records": "skip", **(more or {})})

    return run


@pytest.mark.parametrize(
    ("key", "secret", "header"),
    [
        ("basic.auth.user.info", "reader:s3cret", "Basic " + base64.b64encode(b"reader:s3cret").decode()),
        ("bearer.auth.token", "s3cret", "Bearer s3cret"),
    ],
)
def test_login(dipper, registry, declare, key, secret, header):
    with Gateway(registry, lambda request: None if request.headers["Authorization"] == header else 401) as gateway:
        declare(gateway.url)
        assert KEY + key in dipper.error("SELECT sum(a) FROM t")
        assert dipper.value(f"SET {KEY}{key}={secret}; SELECT sum(a) FROM t") == "5000"
        done = dipper.call(
            "-e", f"ALTER TABLE t SET TBLPROPERTIES ('{KEY}{key}'='{secret}x'); SHOW CREATE TABLE t; SELECT a FROM t"
        )
        assert "401" in done.stderr
        assert "s3cret" not in done.stdout + done.stderr


def test_tls_checks_both_sides(dipper, registry, declare, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=certificate)
    tls.load_cert_chain(certificate, key)
    tls.verify_mode = ssl.CERT_REQUIRED
    with Gateway(registry, tls=tls) as gateway:
        declare(gateway.url, {f"{KEY}ssl.certificate.location": str(certificate), f"{KEY}ssl.key.location": str(key)})
        assert "certificate" in dipper.error("SELECT sum(a) FROM t")
        trusting = f"SET {KEY}ssl.ca.location={certificate}; SELECT sum(a) FROM t"
        assert dipper.value(trusting) == "5000"
        other_name = gateway.url.replace("127.0.0.1", "localhost")
        assert "localhost" in dipper.error(f"ALTER TABLE t SET TBLPROPERTIES ('{KEY}url'='{other_name}'); {trusting}")


def test_outage_is_waited_out_and_schemas_are_fetched_once(dipper, registry, declare):
    with Gateway(registry, lambda request: 503 if len(request.server.paths) <= 3 else None) as gateway:
        declare(gateway.url)
        assert dipper.value("SELECT sum(a) FROM t;" * 3) == "5000"
        assert sum("/schemas/ids/" in path for path in gateway.paths) == 3 + 1


def test_second_url_serves_while_the_first_is_down(dipper, registry, declare):
    declare(f"http://127.0.0.1:{free_ports(1)[0]}, {registry.url}/")
    assert dipper.value("SELECT sum(a) FROM t") == "5000"


@pytest.mark.parametrize("status", [None, 500, 404, 200])
def test_registry_that_is_down_or_is_none_makes_no_record_bad(dipper, registry, declare, status):
    with Gateway(registry, lambda _: status) as gateway:
        url = gateway.url if status else f"http://127.0.0.1:{free_ports(1)[0]}"
        declare(url, {f"{KEY}timeout.ms": "500"})
        assert f"schema registry at {url}" in dipper.error("SELECT count(*) FROM t")


def test_deeply_nested_answer_is_refused(dipper, registry, declare):
    with Gateway(registry, lambda _: 200) as gateway:
        gateway.page = b'{"schema":"","references":' + b"[" * 500_000 + b"]" * 500_000 + b"}"
        declare(gateway.url)
        assert "nested more than 50 deep" in dipper.error("SELECT count(*) FROM t")


def test_interrupt_ends_the_wait(dipper, registry, declare):
    with Gateway(registry, lambda _: 503) as gateway:
        declare(gateway.url, {f"{KEY}timeout.ms": "600000"})
        with dipper.start("-e", "SELECT a FROM t") as process:
            wait_until(lambda: gateway.paths, "the registry was asked")
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 130


@pytest.mark.parametrize("url", ["127.0.0.1:8081", "file:///tmp", "http://reader:s3cret@127.0.0.1:8081"])
def test_wrong_url(kafka, dipper, url):
    message = dipper.error(kafka.table("t", "a INT", properties={f"{KEY}url": url}))
    assert "must be a URL without a user or password" in message
    assert "s3cret" not in message


def confluents(answers):
    """Stands for a registry with contexts and rules, which Apicurio's copy of the API lacks."""

    def answer(request):
        found = answers.get(unquote(request.url.split("/", 3)[3]))
        return Reply(200, json.dumps(found).encode()) if found else Reply(404, b'{"error_code": 40403}')

    return HttpProxy(answer)


@pytest.mark.parametrize("scope", [":.staging:orders", ":.staging:"])
def test_an_id_is_looked_up_in_the_subjects_context(dipper, table, scope):
    def pair(first, second):
        return {"id": 1, "schema": json.dumps(record("R", (first, "int"), (second, "int")))}

    properties = {f"{KEY}url": "http://127.0.0.1:1", f"{KEY}subject": ":.staging:orders"}
    table("a INT, b INT", [frame(1, bytes([100, 2]))], properties)
    with confluents({"schemas/ids/1": pair("b", "a"), f"schemas/ids/1?subject={scope}": pair("a", "b")}) as proxy:
        assert dipper.given(**proxy.environment).rows("SELECT a, b FROM t") == [["50", "1"]]


@pytest.mark.parametrize("own", [False, True])
def test_insert_refuses_a_schema_that_must_be_encrypted(kafka, dipper, table, own):
    schema = json.dumps(record("R", ("card", "string")))
    rules = {"domainRules": [{"name": "pii", "kind": "TRANSFORM", "type": "ENCRYPT", "mode": "WRITEREAD"}]}
    properties = {f"{KEY}url": "http://127.0.0.1:1", f"{KEY}subject": "s", "dipper.format": "avro"}
    with confluents({"subjects/s/versions/latest": {"id": 1, "schema": schema, "ruleSet": rules}}) as proxy:
        topic = table("card STRING", [], properties | ({"avro.schema.literal": schema} if own else {}))
        assert "ENCRYPT" in dipper.given(**proxy.environment).error("INSERT INTO t (card) VALUES ('4111')")
    assert consume(kafka, topic) == []


def test_a_login_goes_only_to_the_registry_that_it_was_given_for(dipper, kafka, new_topic):
    topic = new_topic()
    with Collector() as other, Collector(redirect=other.url) as own:
        for key in KEY + "url", "dipper.key.schema.registry.url":
            properties = {"dipper.key.column": "k", "dipper.key.format": "avro", KEY + "url": own.url, key: other.url}
            declaration = kafka.table("t", "", topic, properties)
            given = ["-r", own.url, "-X", "basic.auth.user.info=ann:secret"]
            assert "a login was not sent to" in dipper.error(declaration, *given)
        assert set(own.logins) <= {None}
        dipper.error(kafka.table("t", "", topic, {KEY + "url": own.url}), *given)
        assert own.logins[-1] == "Basic " + base64.b64encode(b"ann:secret").decode()
        assert set(other.logins) == {None}
