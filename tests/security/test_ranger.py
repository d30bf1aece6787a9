"""Ranger's policies: against Ranger's own engine, from a file, and from a stand-in for Ranger Admin."""

import base64
import hashlib
import json
import random
import subprocess
import threading
from collections import Counter
from contextlib import contextmanager
from datetime import date
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from devtools.loopback import wait_until
from tests.helpers.guarding import CHECKED, PLANTED, audit_records, denial, sessions
from tests.helpers.logins import Collector
from tests.helpers.ranger import HERE, RandomPolicies, allow, engine_jars, item, mask, policy, row_filter
from tests.helpers.serving import serve

# isort: split
from psycopg import errors

TABLES = """CREATE DATABASE shop; CREATE TABLE shop.open AS SELECT 1 n;
  CREATE TABLE shop.people AS SELECT 'Ab12-cd34' name, 98765 pin, DATE '2031-04-09' born, 'PL' country
    UNION ALL SELECT 'hidden', 1, NULL, 'US'"""
POLL = "ranger.plugin.hive.policy.pollIntervalMs"


def test_decisions_masks_and_filters_are_rangers(dipper, rounds, tmp_path):
    """10,000 sets of policies under --long, with 30 requests each."""
    maker = RandomPolicies(random.Random(11))
    cases = [maker.case(30) for _ in range(500 * rounds)]
    questions = tmp_path / "questions"
    questions.write_text("".join(json.dumps(part) + "\n" for case in cases for part in case))

    def answers(*command):
        with questions.open() as lines:
            return list(map(json.loads, subprocess.check_output(command, stdin=lines).splitlines()))

    expected = answers("java", "-Duser.timezone=UTC", "-cp", f"{engine_jars()}/*", HERE / "Decide.java")
    found = answers(Path(dipper.program).with_name("ranger_decide"))
    outcomes = Counter()
    for (download, requests), theirs, ours in zip(cases, expected, found, strict=True):
        for request, their, our in zip(requests, theirs, ours, strict=True):
            assert our == their, json.dumps([request, download["policies"], download["rangerRoles"]])
            outcomes[request["access"], bool(their)] += 1
    assert len(outcomes) == 14
    assert min(outcomes.values()) > 50 * rounds


@contextmanager
def under_file(dipper, path, *flags):
    """Gives a function that puts policies in force, and one that connects as a user."""
    settings = {**CHECKED, "dipper.server.ranger.policy.file": path, POLL: 20}
    with serve(dipper, settings, *flags) as server, sessions(server) as connect:

        def load(*policies, **more):
            before = server.log().count("are in force")
            draft = path.with_suffix(".new")
            draft.write_bytes(b"\xef\xbb\xbf" + json.dumps({"policies": policies, "roles": [], **more}).encode())
            draft.rename(path)
            wait_until(lambda: server.log().count("are in force") > before, "the policies were loaded", 30)
            return server

        yield load, connect


def test_every_type_of_mask_and_a_filter(dipper, tmp_path):
    dipper.answers(TABLES)
    with under_file(dipper, tmp_path / "policies.json") as (load, connect):
        ann, bea = connect("ann"), connect("bea")
        assert "does not have [SELECT] privilege on [shop/open]" in denial(ann, "SELECT * FROM shop.open")
        base = [allow("shop/*/*", "all"), row_filter("shop/people", "country = 'PL'", users=["ann"])]
        for column, kind, expected in [
            ("name", "MASK", "Xxnn-xxnn"),
            ("name", "MASK_SHOW_LAST_4", "xxxx-cd34"),
            ("name", "MASK_SHOW_FIRST_4", "Ab12-xxxx"),
            ("name", "MASK_HASH", hashlib.sha256(b"Ab12-cd34").hexdigest()),
            ("name", "MASK_NULL", None),
            ("name", "MASK_NONE", "Ab12-cd34"),
            ("pin", "MASK_SHOW_LAST_4", 18765),
            ("born", "MASK_DATE_SHOW_YEAR", date(2031, 1, 1)),
            ("pin", "CUSTOM", 987),
        ]:
            load(*base, mask(f"shop/people/{column}", kind, "CAST({col} / 100 AS {colType})", users=["ann"]))
            assert ann(f"SELECT {column} FROM shop.people") == [(expected,)], kind
        assert audit_records(dipper)[-1].items() >= {"access": "CUSTOM", "resource": "shop/people/pin"}.items()
        assert bea("SELECT pin FROM shop.people ORDER BY pin") == [(1,), (98765,)]
        for statement in "ALTER TABLE shop.people RENAME TO shop.free", "UPDATE shop.people SET name = pin":
            assert "may not change it" in denial(ann, statement)
        assert "Ranger's policies decide" in denial(bea, "GRANT SELECT ON shop.people TO USER ann")
        load(*base, mask("shop/people/name", "CUSTOM", "nope("))
        assert "is not valid" in denial(ann, "SELECT pin FROM shop.people")


def test_owners_own_databases_listings_and_topics(dipper, kafka, table, tmp_path):
    topic = table("card STRING, n INT", [{"card": PLANTED, "n": 1}])
    dipper.answers(TABLES)
    with under_file(dipper, tmp_path / "policies.json", "-b", kafka.servers) as (load, connect):
        ann, bea = connect("ann"), connect("bea")
        owners = [allow("scratch_{USER}/*/*", "create"), allow("*/*/*", "all", users=["{OWNER}"])]
        load(*owners, allow("shop/people/name,pin", "select"))
        ann("CREATE DATABASE scratch_ann; CREATE TABLE scratch_ann.t AS SELECT pin FROM shop.people")
        assert ann("SELECT sum(pin) FROM scratch_ann.t") == [(98766,)]
        assert "[CREATE] privilege on [scratch_ann/u]" in denial(bea, "CREATE TABLE scratch_ann.u (n INT)")
        assert "[shop/people/born]" in denial(bea, "SELECT * FROM shop.people")
        assert bea("SHOW DATABASES") + bea("SHOW TABLES IN shop") == [("shop",), ("people",)]
        assert [row[0].strip() for row in bea("DESCRIBE shop.people")] == ["name", "pin"]

        denying = policy("default/t/card", denyPolicyItems=[item("select", groups=["public"])])
        load(allow("*/*/*", "select"), denying)
        assert ann("SELECT n, `__value` FROM t") == [(1, None)]
        for statement in f"SELECT * FROM kafka.{topic}", "SELECT * FROM sys.audit", "CREATE VIEW v AS SELECT n FROM t":
            assert "Permission denied" in denial(ann, statement)
        load(allow(f"kafka/{topic}/*", "select"))
        assert ann(f"SELECT card FROM kafka.{topic}") == [(PLANTED,)]


def test_what_cannot_be_evaluated_denies_what_it_covers(dipper, tmp_path):
    dipper.answers(TABLES)
    condition = [{"type": "ip-range", "values": ["10.*"]}]
    with under_file(dipper, tmp_path / "policies.json") as (load, connect):
        ann = connect("ann")
        base = allow("*/*/*", "select", policyPriority=1)
        for cause, policies, more in [
            ("conditions", [allow("shop/people/*", "select", conditions=condition)], {}),
            ("conditions", [policy("shop/people", denyPolicyItems=[item("all", conditions=condition)])], {}),
            ("a recurring period", [allow("shop/people/*", "select", validitySchedules=[{"recurrences": [{}]}])], {}),
            ("a type of mask", [mask("shop/people/name", "MASK_NEW")], {}),
            ("a ${{script}}", [row_filter("shop/people", "country = '${{USER.country}}'")], {}),
            ("a resource with a token", [allow("shop/people/{GROUP}", "select")], {}),
            ("a security zone", [], {"securityZones": {"z": {"resources": [{"database": ["shop"], "table": ["p*"]}]}}}),
        ]:
            server = load(base, *policies, **more)
            assert f"uses {cause}" in denial(ann, "SELECT name FROM shop.people")
            assert f"uses {cause}" in server.events("notice")[-2]["text"]
            assert ann("SELECT n FROM shop.open") == [(1,)]
        load(base, tagPolicies={"policies": [{"name": "expiry", "denyPolicyItems": [item("select")]}]})
        assert "uses tags" in denial(ann, "SELECT n FROM shop.open")


def test_a_broken_file_keeps_the_last_good_policies_even_over_a_restart(dipper, tmp_path):
    dipper.answers(TABLES)
    path = tmp_path / "policies.json"
    with under_file(dipper, path) as (load, connect):
        server = load(allow("shop/open/*", "select"))
        assert "everything is denied" in server.log()
        for text, cause in [
            ('{"policies": [', "not Ranger's JSON"),
            ("{}", "has no"),
            ("[" * 100_000, "nested too deeply"),
            (json.dumps({"policies": [{**allow("*/*/*", "select"), "denyPolicyItems": "all"}]}), "is no list"),
            (json.dumps({"policies": [{"resources": {"path": {}}}]}), "are not Hive's"),
            (json.dumps({"policies": [allow("a", service="one"), allow("b", service="two")]}), "service.name"),
        ]:
            path.write_text(text)
            wait_until(lambda cause=cause: cause in server.events("notice")[-1]["text"], "it was logged", 30)
            assert "the last good ones stay" in server.events("notice")[-1]["text"]
            assert connect("ann")("SELECT n FROM shop.open") == [(1,)]
    with under_file(dipper, path) as (_, connect):
        assert connect("ann")("SELECT n FROM shop.open") == [(1,)]
        assert "Permission denied" in denial(connect("ann"), "SELECT pin FROM shop.people")


class Admin(BaseHTTPRequestHandler):
    """Ranger Admin's two downloads. A document may be a status instead."""

    def do_GET(self):
        url = urlsplit(self.path)
        known, key = {
            "/service/plugins/secure/policies/download/lake": ("lastKnownVersion", "policyVersion"),
            "/service/roles/secure/download/lake": ("lastKnownRoleVersion", "roleVersion"),
        }[url.path]
        document = self.server.documents[key]
        status = document if isinstance(document, int) else 200
        if status == 200 and parse_qs(url.query)[known] == [str(document.get(key))]:
            status = 304
        if self.headers["Authorization"] != "Basic " + base64.b64encode(f"plugin:{PLANTED}".encode()).decode():
            status = 401
        self.server.statuses[status] += 1
        self.send_response(status)
        self.end_headers()
        if status == 200:
            self.wfile.write(json.dumps(document).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def admin():
    with ThreadingHTTPServer(("127.0.0.1", 0), Admin) as server:
        server.statuses = Counter()
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def test_polling_follows_policies_and_roles_and_outlives_bad_replies(dipper, admin):
    dipper.answers(TABLES)
    keys = {"service.name": "lake", "policy.rest.url": f"http://127.0.0.1:{admin.server_port}/"}
    keys |= {"policy.rest.client.username": "plugin", "policy.rest.client.password": PLANTED}
    settings = {**CHECKED, POLL: 20, **{f"ranger.plugin.hive.{key}": value for key, value in keys.items()}}
    policies = [allow("shop/*/*", "select"), policy("shop/people/*", denyPolicyItems=[item("all", roles=["out"])])]
    download = {"serviceName": "lake", "policyVersion": 3, "policies": policies}
    admin.documents = {"policyVersion": download, "roleVersion": 500}

    def may_read(client):
        try:
            return bool(client("SELECT pin FROM shop.people"))
        except errors.InsufficientPrivilege:
            return False

    with serve(dipper, settings) as server, sessions(server) as connect:
        ann, bea = connect("ann"), connect("bea")
        assert "roles, which have not been loaded" in denial(bea, "SELECT pin FROM shop.people")
        roles = [{"name": "out", "roles": [{"name": "left"}]}, {"name": "left", "users": [{"name": "ann"}]}]
        admin.documents["roleVersion"] = {"roleVersion": 1, "rangerRoles": roles}
        wait_until(lambda: may_read(bea) and admin.statuses[304] > 4, "the roles were loaded", 30)
        assert not may_read(ann)
        assert audit_records(dipper)[-1].items() >= {"policy": policies[1]["id"], "result": 0, "repo": "lake"}.items()
        for bad, cause in (
            (503, "status 503"),
            ({"statusCode": 1}, "has no"),
            ({**download, "serviceName": "x", "policyVersion": 9}, "service.name"),
        ):
            admin.documents["policyVersion"] = bad
            wait_until(lambda cause=cause: cause in server.events("notice")[-1]["text"], "it was logged", 30)
            assert (may_read(ann), may_read(bea)) == (False, True)
        admin.documents["policyVersion"] = {**download, "policyVersion": 4, "policies": policies[:1]}
        wait_until(lambda: may_read(ann), "the change had come", 30)
        assert PLANTED not in server.log() + str(ann("SET"))
    admin.documents = {"policyVersion": 500, "roleVersion": 500}
    with serve(dipper, settings) as server, sessions(server) as connect:
        assert may_read(connect("ann"))


def test_ranger_that_would_not_be_enforced_stops_the_start(dipper):
    for settings, cause in [
        ({"dipper.server.ranger.policy.file": "policies.json"}, "would not be enforced"),
        ({**CHECKED, "hive.security.authorization.manager": "x.RangerHiveAuthorizerFactory"}, "but not its policies"),
    ]:
        assert cause in subprocess.run(serve(dipper, settings).command, capture_output=True, text=True).stderr


def test_rangers_password_follows_no_redirect(dipper):
    with Collector() as other, Collector(redirect=other.url) as own:
        names = {"rest.url": own.url, "rest.client.username": "dipper", "rest.client.password": "secret"}
        settings = {f"ranger.plugin.hive.policy.{key}": value for key, value in names.items()}
        with serve(dipper, CHECKED | settings | {"ranger.plugin.hive.service.name": "hive"}):
            wait_until(lambda: own.logins, "the policies were asked for")
    assert other.logins == []
