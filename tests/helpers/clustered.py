"""What the tests of Spark share: tables with awkward keys, and a way to run on the cluster."""

import json
import random
from pathlib import Path

from devtools.cache import ROOT
from tests.helpers.harness import CASES, numbers, producer, send

QUERIES = [line for line in (CASES / "spark.sql").read_text().splitlines() if line and not line.startswith("--")]
ORDERS = 3000
COLUMNS = (
    "id INT, customer INT, status STRING, quantity INT, price DECIMAL(9,2), weight DOUBLE, rush BOOLEAN, day DATE, "
    "placed TIMESTAMP, note STRING, tags ARRAY<STRING>, extras MAP<STRING,INT>, address STRUCT<city:STRING,zip:INT>"
)
# So that these small tables are read and shuffled by several tasks.
SMALL_TASKS = {
    "dipper.spark.split.offsets": 1000,
    "dipper.spark.split.bytes": 2000,
    "dipper.spark.shuffle.tasks": 3,
    "dipper.spark.small.rows": 0,
}


def order(number, chance):
    def sometimes(value):
        return None if chance.random() < 0.1 else value

    return {
        "id": number,
        "customer": sometimes(7 if chance.random() < 0.5 else chance.randrange(120)),
        "status": sometimes(chance.choice(["new", "paid", "sent", ""])),
        "quantity": chance.randint(1, 9),
        "price": sometimes(chance.randrange(20_000) / 100),
        "weight": sometimes(chance.randrange(-40, 400) / 4),
        "rush": sometimes(chance.random() < 0.3),
        "day": sometimes(f"2031-04-{chance.randint(1, 20):02}"),
        "placed": sometimes(f"2031-{chance.randint(1, 12):02}-09 07:05:0{chance.randrange(3)}.25"),
        "note": sometimes(f"{chance.choice(['Café order', 'a longer note about it', 'x'])} {chance.randrange(50)}"),
        "tags": sometimes([sometimes(tag) for tag in chance.sample("abc", chance.randrange(3))]),
        "extras": sometimes({key: sometimes(chance.randrange(9)) for key in chance.sample("ab", chance.randrange(3))}),
        "address": sometimes({"city": sometimes(chance.choice(["Oslo", "Lima"])), "zip": chance.randrange(3)}),
    }


def stock(dipper, kafka, topic):
    """Fills a topic and a home, and returns the orders."""
    kafka.create_topic(topic, 4)
    chance, client = random.Random(12), producer(kafka)
    orders = [order(number, chance) for number in range(ORDERS)]
    for first in range(0, ORDERS, 10):
        send(client, topic, orders[first : first + 10], key=str(first % 170), headers={"from": str(first)})
    library = ROOT / "build/examples/functions.so"
    dipper.answers(f"""
        {kafka.table("orders", COLUMNS, topic)};
        {kafka.table("latest", COLUMNS, topic, {"dipper.latest.per.key": "true"})};
        CREATE VIEW big_orders AS SELECT id, quantity, price FROM orders WHERE price > 100;
        CREATE TABLE customers (id INT, name STRING, credit DECIMAL(7,2)) PARTITIONED BY (region STRING);
        INSERT INTO customers SELECT nullif(n, 60), concat('customer ', n), n * 1.25,
          array('north', 'south', 'east', NULL)[n % 4] FROM {numbers(150)} WHERE n % 9 <> 4;
        CREATE TABLE regions (code STRING, title STRING) STORED AS TEXTFILE;
        INSERT INTO regions VALUES ('north', 'Cold'), ('south', 'Warm'); INSERT INTO regions VALUES ('west', 'Wet');
        CREATE MACRO discounted(x DECIMAL(9,2)) x * 0.9;
        CREATE FUNCTION initials AS 'initials' USING FILE '{library}';
        CREATE FUNCTION geometric_mean AS 'geometric_mean' USING FILE '{library}'""")
    return orders


def is_alive(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def spark_events(folder):
    """The whole lines of the event logs there."""
    return [json.loads(line) for file in sorted(folder.iterdir()) for line in file.read_text().split("\n")[:-1]]
