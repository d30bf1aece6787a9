"""What the tests of the console and of its API share: a plain client, and a topic that holds hostile text."""

import base64
import http.client
import json
from dataclasses import dataclass
from urllib.parse import urlencode

from tests.helpers.guarding import CHECKED, PLANTED
from tests.helpers.harness import producer
from tests.helpers.serving import hashed

POSTS = 3_000
START = 1_933_459_200_000  # 2031-04-09 00:00 UTC
STEP = 10_000
MARKUP = "<script>window.hacked=1</script><img src=x onerror=window.hacked=1>"
FORMULA = "=cmd|' /C calc'!A0"
AWKWARD = "it's 100% \\ ${hiveconf:hive.execution.engine}; `x` é😀"
SPECIAL = {POSTS - 1: MARKUP, POSTS - 2: FORMULA, 1234: AWKWARD, 77: "A Needle", 2077: "a needle"}
COLUMNS = "id BIGINT, body STRING, card STRING, author STRUCT<name:STRING, big:BIGINT, tags:ARRAY<STRING>>"
RIGHTS = """
GRANT SELECT ON TABLE posts TO USER ann, USER bea;
GRANT SELECT ON DATABASE kafka TO USER bea;
ALTER TABLE posts ALTER COLUMN card SET MASK mask_show_last_n(card, 4) EXCEPT USER bea"""
MASKED = "xxxxxxx4111"


def post(n):
    author = {"name": MARKUP if n == POSTS - 1 else f"user{n % 7}", "big": 2**53 + 1, "tags": ["a", f"tag{n}"]}
    return {"id": n, "body": SPECIAL.get(n, f"post {n}"), "card": PLANTED, "author": author}


def write_posts(kafka, topic, numbers):
    client = producer(kafka)
    for n in numbers:
        headers = [("trace", f"t{n}")]
        client.produce(topic, json.dumps(post(n)), f"k{n}", n % 2, timestamp=START + n * STEP, headers=headers)
    assert client.flush(60) == 0


def stock_posts(kafka, dipper, topic):
    """Declares `posts`. bea sees all of it, and ann no card's number."""
    kafka.create_topic(topic, 2, {"message.timestamp.after.max.ms": str(2**63 - 1)})
    write_posts(kafka, topic, range(POSTS))
    dipper.answers(kafka.table("posts", COLUMNS, topic) + ";" + RIGHTS)


def with_passwords(folder):
    """The settings of a server that checks rights. Everyone's password is `sécret`."""
    secret = hashed("sécret")
    (folder / "passwords").touch(0o600)
    (folder / "passwords").write_text("".join(f"{user}:{secret}\n" for user in ["ann", "bea", "boss", "cy"]))
    return CHECKED | {"hive.server2.authentication": "FILE", "dipper.server.password.file": folder / "passwords"}


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self):
        assert self.status == 200, self.body
        return json.loads(self.body)

    def lines(self):
        return [json.loads(line) for line in self.body.splitlines()]

    @property
    def error(self):
        return json.loads(self.body)["error"]


class Api:
    def __init__(self, server, user=None, password="sécret", **parameters):
        self.port, self.parameters = server.web_port, parameters
        self.headers = (
            {"Authorization": "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()} if user else {}
        )

    def begin(self, route, body=None, headers=None, **parameters):
        """The connection, whose reply has not been read."""
        path = route if route.startswith("/") else f"/api/v1/{route}?{urlencode(self.parameters | parameters)}"
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        encoded = body.encode() if isinstance(body, str) else body
        connection.request("GET" if body is None else "POST", path, encoded, self.headers | (headers or {}))
        return connection

    def send(self, *arguments, **parameters):
        connection = self.begin(*arguments, **parameters)
        try:
            reply = connection.getresponse()
            return Reply(reply.status, reply.headers, reply.read())
        finally:
            connection.close()

    def get(self, route, **parameters):
        return self.send(route, **parameters).json()[route]

    def query(self, sql, **parameters):
        return self.send("query", sql, **parameters)

    def rows(self, sql, **parameters):
        return [list(row.values()) for row in self.query(sql, **parameters).json()]
