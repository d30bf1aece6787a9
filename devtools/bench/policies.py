"""What Ranger's policies and a mask cost a query."""

import json
import statistics
import sys
import time
from contextlib import ExitStack
from typing import Any

from devtools.bench.workload import AGGREGATE, THREADS, Bench
from devtools.build import DIPPER
from devtools.clients import python_drivers
from devtools.server import Server

LOOK_UP = "SELECT page FROM events WHERE `__partition` = 3 AND `__offset` = 4321"


def _policy(database: str, table: str, column: str = "*", **more: object) -> dict[str, object]:
    levels = {"database": database, "table": table, "column": column}
    items = [{"accesses": [{"type": "select"}], "users": ["ann"], "dataMaskInfo": {"dataMaskType": "MASK_HASH"}}]
    resources = {level: {"values": [value]} for level, value in levels.items()}
    return {"resources": resources, "policyItems": items, "dataMaskPolicyItems": items, **more}


def policies(bench: Bench) -> None:
    """Of the other policies, a tenth have wildcards for both their database and their table, some at the start."""
    sys.path.append(str(python_drivers()))
    connect: Any = __import__("psycopg").connect
    one = [_policy("default", bench.events)]
    others = [_policy("default", f"table{n}") for n in range(4499)]
    others += [_policy(f"team{n}_*", "*") if n % 5 else _policy("*", f"*_kind{n}") for n in range(500)]
    sets = {
        "1 policy": one,
        "5,000 policies": one + others,
        "a mask on user_name": [*one, _policy("default", "events", "user_name", policyType=1)],
    }
    search = bench.look_up("events").replace("*", "page")
    with ExitStack() as stack:
        clients = {}
        for name, chosen in sets.items():
            path = bench.folder / f"{name}.json"
            path.write_text(json.dumps({"policies": chosen}))
            settings = {"hive.security.authorization.enabled": "true", "dipper.server.ranger.policy.file": path}
            running = stack.enter_context(Server([DIPPER, "--home", bench.home, "--threads", str(THREADS)], settings))
            place = {"host": "127.0.0.1", "port": running.pg_port, "user": "ann", "dbname": "default"}
            clients[name] = stack.enter_context(connect(**place, autocommit=True, prepare_threshold=None))

        for query, rounds in (
            (LOOK_UP, 200 * bench.rounds),
            (AGGREGATE.format("events"), bench.rounds),
            (search, bench.rounds),
        ):
            times: dict[str, list[float]] = {name: [] for name in clients}
            answers = set()
            for _ in range(rounds + 1):
                for name, client in clients.items():
                    began = time.perf_counter()
                    answers.add(frozenset(client.execute(query)))
                    times[name].append(1000 * (time.perf_counter() - began))
            if len(answers) != 1:
                raise SystemExit(f"dev: the answers differ for: {query}")
            print(f"\n{query}")
            medians = {name: statistics.median(each[1:]) for name, each in times.items()}
            for name, median in medians.items():
                print(f"  {name:24} {median:9.2f} ms   {median / medians['1 policy']:.2f} times as long", flush=True)
