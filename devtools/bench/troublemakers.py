"""Clients that misuse a server. Run as a program, with the server's ports, it keeps them going until it is ended."""

import contextlib
import http.client
import random
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from devtools.bench.statements import LISTS, NESTINGS
from devtools.bench.workload import numbers
from devtools.clients import python_driver

CLIENTS = 50
GREEDY = f"SELECT max(size(s)) FROM (SELECT collect_set(repeat(n, 20)) s FROM {numbers(20_000_000)} GROUP BY n DIV 3) g"
# The words of the errors that each kind of trouble may rightly meet.
EXPECTED = ("memory", "timeout", "cannot reach Kafka", "cannot be reached", "the server is busy")
psycopg, hive = python_driver("psycopg"), python_driver("pyhive.hive")


@dataclass(frozen=True)
class Ports:
    hive: int
    postgres: int
    web: int
    silent: int


def _ask(ports: Ports, statement: str) -> object:
    with psycopg.connect(
        host="127.0.0.1", port=ports.postgres, user="ann", dbname="default", autocommit=True
    ) as client:
        return client.execute(statement).fetchall()


def idle_on_a_cursor(ports: Ports, chance: random.Random) -> None:
    with contextlib.closing(hive.connect("127.0.0.1", ports.hive)) as client:
        cursor = client.cursor(arraysize=1)
        cursor.execute(chance.choice(["SELECT * FROM wide", "SELECT * FROM counted"]))
        cursor.fetchone()
        time.sleep(chance.uniform(20, 120))


def _hang_up_after(ports: Ports, statement: str, seconds: float) -> None:
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", ports.web)) as client:
        client.request("POST", "/api/v1/query?format=csv", statement.encode())
        time.sleep(seconds)


def stop_reading(ports: Ports, chance: random.Random) -> None:
    _hang_up_after(ports, "SELECT * FROM wide", chance.uniform(20, 120))


def vanish(ports: Ports, chance: random.Random) -> None:
    _hang_up_after(ports, chance.choice([GREEDY, LISTS["joins"][1](500)]), chance.uniform(0.05, 0.5))


def take_all_memory(ports: Ports, _: random.Random) -> None:
    _ask(ports, GREEDY)


def nest_deeply(ports: Ports, chance: random.Random) -> None:
    name, distinct = chance.choice([("CASE in its operand", 4), ("BETWEEN", 2), ("nullif", 999)])
    assert _ask(ports, NESTINGS[name][1](100)) == [(distinct,)]


def list_ten_thousand(ports: Ports, _: random.Random) -> None:
    assert _ask(ports, LISTS["OR of ANDs"][1](10_000)) == [(999,)]


def read_a_hung_broker(ports: Ports, _: random.Random) -> None:
    _ask(ports, "INSERT INTO written SELECT -1, n FROM hung")


def use_a_hung_metastore(ports: Ports, _: random.Random) -> None:
    _ask(ports, f"SET hive.metastore.uris=thrift://127.0.0.1:{ports.silent}; SHOW TABLES")


TROUBLES: list[Callable[[Ports, random.Random], None]] = [
    *[idle_on_a_cursor] * 3,
    stop_reading,
    vanish,
    take_all_memory,
    nest_deeply,
    list_ten_thousand,
    read_a_hung_broker,
    use_a_hung_metastore,
]


def _make_trouble(ports: Ports, seed: int) -> None:
    """Prints a line for each trouble, with its name and how it ended."""
    chance = random.Random(seed)
    while True:
        time.sleep(chance.uniform(0, 20))
        trouble, outcome = chance.choice(TROUBLES), "done"
        try:
            trouble(ports, chance)
        except Exception as failure:
            outcome = next((words for words in EXPECTED if words in str(failure)), f"WRONG {failure!r:.200}")
        sys.stdout.write(f"{trouble.__name__}: {outcome}\n")
        sys.stdout.flush()


if __name__ == "__main__":
    for number in range(CLIENTS):
        threading.Thread(target=_make_trouble, args=[Ports(*map(int, sys.argv[1:])), number]).start()
