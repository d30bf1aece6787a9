"""A real REST catalog, and a gateway in front of it that adds what the real one lacks."""

import dataclasses
import itertools
import json
import time
from urllib.parse import parse_qsl, urlsplit

from devtools.lake.proxy import HttpProxy, Reply
from tests.helpers.iceberg import pyiceberg

NUMBERS = itertools.count()


def peer_of(rest, **properties):
    """PyIceberg's client."""
    peer = pyiceberg("catalog.rest").RestCatalog("peer", uri=rest.uri, **properties)
    peer._namespace_separator = "\x1f"  # The catalog asks for %2E, which PyIceberg's HTTP library would unescape.
    return peer


def new_namespace(peer):
    peer.create_namespace(name := f"shop{next(NUMBERS)}")
    return name


def json_reply(content, status=200):
    return Reply(status, json.dumps(content).encode(), (("Content-Type", "application/json"),))


def refusal(status, message):
    return json_reply({"error": {"message": message, "type": "Refusal", "code": status}}, status)


def is_commit(request):
    return request.method == "POST" and b'"requirements"' in request.body


class Gateway(HttpProxy):
    """`answer(request, forward)` gives each reply, and `forward(request)` asks the catalog. `seen` has the requests."""

    def __init__(self, rest, answer=lambda request, forward: forward(request)):
        self.seen = []
        self.answer = answer

        def forward(request):
            return dataclasses.replace(request, url=rest.uri + request.url).send()

        def take(request):
            self.seen.append(request)
            return self.answer(request, forward)

        super().__init__(take)
        self.uri = self.environment["http_proxy"]

    def settings(self, options=None, name="rest"):
        own = {"type": "rest", "uri": self.uri} | (options or {})
        return {f"iceberg.catalog.{name}.{option}": value for option, value in own.items()}


class OAuth:
    """An `answer` that gives tokens for one client's credentials, and demands a valid one."""

    def __init__(self, client, secret, seconds=3600):
        self.form = {"grant_type": "client_credentials", "client_id": client, "client_secret": secret}
        self.seconds = seconds
        self.expiries = {}
        self.refusals = 0

    def __call__(self, request, forward):
        if urlsplit(request.url).path.endswith("/oauth/tokens"):
            form = dict(parse_qsl(request.body.decode()))
            if not self.form.items() <= form.items():
                return json_reply({"error": "invalid_client", "error_description": f"not {form['client_secret']}"}, 401)
            token = f"token{next(NUMBERS)}"
            self.expiries[f"Bearer {token}"] = time.time() + self.seconds
            return json_reply({"access_token": token, "token_type": "bearer", "expires_in": self.seconds})
        if self.expiries.get(request.headers.get("Authorization"), 0) > time.time():
            return forward(request)
        self.refusals += 1
        return refusal(401, f"{request.headers.get('Authorization')} is not valid")


class Vendor:
    """An `answer` that adds keys for its own folder to each table. With `is_legacy`, they are in `config`."""

    def __init__(self, account, endpoint, seconds=3600, is_legacy=False):
        self.account, self.endpoint, self.seconds, self.is_legacy = account, endpoint, seconds, is_legacy

    def __call__(self, request, forward):
        reply = forward(request)
        asks = request.headers.get("X-Iceberg-Access-Delegation") == "vended-credentials"
        if reply.status != 200 or is_commit(request) or not asks or "metadata" not in (table := json.loads(reply.body)):
            return reply
        keys = self.account.new_keys(table["metadata"]["location"].replace("s3a:", "s3:"), self.seconds)
        vended = {
            "s3.access-key-id": keys.id,
            "s3.secret-access-key": keys.secret,
            "s3.session-token": keys.token,
            "s3.session-token-expires-at-ms": str(keys.expiry * 1000),
        }
        table["config"] = {"s3.endpoint": self.endpoint, "client.region": "eu-west-1"}
        if self.is_legacy:
            table["config"] |= vended
        else:
            table["storage-credentials"] = [{"prefix": "gs://other", "config": {}}, {"prefix": "s3", "config": vended}]
        return json_reply(table)
