"""Logins end with a logout or with their password, and wrong passwords are slowed down."""

import base64
import http.client
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest

from devtools.loopback import wait_until
from tests.helpers.guarding import FAILURES
from tests.helpers.serving import ask, await_jobs, hashed, postgres, pyhive, serve
from tests.helpers.web import Api, with_passwords

# isort: split
from pyhive import hive
from thrift.Thrift import TException
from thrift.transport.THttpClient import THttpClient

BROKEN = (*FAILURES, TException, EOFError, ConnectionError)
TAIL = {"format": "jsonl", "hiveconf:dipper.follow": "true"}


def basic(user, password):
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


def hive_over_http(server, user, password):
    transport = THttpClient(f"http://127.0.0.1:{server.http_port}/cliservice")
    transport.setCustomHeaders({"Authorization": basic(user, password)})
    return hive.connect(thrift_transport=transport)


DOORS = {
    "binary": lambda server, user, password: pyhive(server, user, auth="LDAP", password=password),
    "http": hive_over_http,
    "postgres": lambda server, user, password: postgres(server, user, password=password),
    "web": lambda server, user, password: Api(server, user, password).rows("SELECT 1"),
}


@pytest.fixture
def running(dipper, tmp_path):
    with serve(dipper, with_passwords(tmp_path) | {"dipper.server.login.check.interval": "300ms"}) as server:
        yield server


@pytest.fixture
def topic(dipper, table):
    table("n INT", [{"n": 1}])
    dipper.answers("GRANT SELECT ON t TO ROLE public")


def by_cookie(server, user, **parameters):
    api = Api(server, **parameters)
    api.headers["Cookie"] = Api(server, user).send("session").headers["Set-Cookie"].partition(";")[0]
    return api


def begin_tail(api):
    reply = api.begin("query", "SELECT n FROM t", **TAIL).getresponse()
    assert reply.readline() == b'{"n":1}\n'
    return reply


def has_ended(tail):
    with suppress(http.client.IncompleteRead):
        tail.read()
    return True


def test_a_logout_ends_its_cookie_tabs_and_tails_and_no_other_login(running, topic):
    laptop, phone = by_cookie(running, "ann"), by_cookie(running, "ann")
    laptop.query("CREATE TEMPORARY TABLE notes AS SELECT 1 n", session="other tab")
    tail = begin_tail(laptop)
    assert laptop.send("logout", "").status == 200
    assert laptop.send("session").status == 401
    assert has_ended(tail)
    await_jobs(running, running=0, fetching=0)
    assert phone.send("session").status == 200
    time.sleep(0.3)
    assert phone.query("SELECT * FROM notes", session="other tab").status == 400


@pytest.mark.parametrize("lines", [f"ann:{hashed('other')}\n", ""], ids=["changed", "removed"])
def test_a_login_ends_with_its_password_at_every_door(running, topic, tmp_path, lines):
    doors = [door for door in DOORS if door != "web"]
    anns, beas = ([DOORS[door](running, user, "sécret") for door in doors] for user in ("ann", "bea"))
    cookie = by_cookie(running, "ann")
    tail = begin_tail(cookie)
    path = tmp_path / "passwords"
    before = path.read_text()
    path.write_text(lines + before.partition("\n")[2])
    wait_until(lambda: cookie.send("session").status == 401, "the cookie had ended", 5)
    assert has_ended(tail)
    path.write_text(before)
    time.sleep(0.3)
    assert cookie.send("session").status == 401
    for client in anns:
        with pytest.raises(BROKEN):
            ask(client, "SELECT 1")
    for client in beas:
        with closing(client):
            assert ask(client, "SELECT 1") == [(1,)]


def timed_login(server, user, password, address):
    connection = http.client.HTTPConnection("127.0.0.1", server.web_port, source_address=(address, 0))
    began = time.monotonic()
    with closing(connection):
        connection.request("GET", "/api/v1/session", headers={"Authorization": basic(user, password)})
        return connection.getresponse().status, time.monotonic() - began


@pytest.mark.parametrize("door", DOORS)
def test_wrong_passwords_are_slowed_at_each_door(running, door):
    began = time.monotonic()
    for number in range(6):
        with pytest.raises((*BROKEN, AssertionError)):
            DOORS[door](running, f"guess{number}", "wrong")
    assert time.monotonic() - began > 0.25 + 0.5 + 1
    assert Api(running, "ann").rows("SELECT 1") == [[1]]


def test_guesses_are_slowed_by_name_and_lock_nobody_out(running):
    times = [timed_login(running, "ann", "wrong", f"127.0.1.{number}")[1] for number in range(1, 7)]
    assert times[-1] > 1
    with ThreadPoolExecutor(8) as guessers:
        guesses = [guessers.submit(timed_login, running, "ann", "wrong", "127.0.2.1") for _ in range(8)]
        assert timed_login(running, "ann", "sécret", "127.0.3.1")[0] == 200
        assert not any(guess.done() for guess in guesses)
