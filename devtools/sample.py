"""Made-up orders of a few shops, for the demo and the README."""

import json
import math
import random
import time

from confluent_kafka import Producer

from devtools.broker import Kafka

ORDERS = 200_000
DAY = 86_400
SHOPS = {"osl": "Oslo", "lyo": "Lyon", "krk": "Kraków", "opo": "Porto"}
PRICES = {"tea": 3.5, "jam": 4.25, "oil": 11.99, "rye": 2.8, "figs": 6.4}
NOTES = [None] * 46 + ["gift wrap", "leave at the door", "came late, refund asked", "second attempt"]
COLUMNS = (
    "order_id BIGINT, shop STRING, product STRING, qty INT, price DECIMAL(8,2), note STRING,\n"
    "  customer STRUCT<id:INT, tier:STRING>"
)


class Orders:
    """The same ones each time."""

    def __init__(self, kafka: Kafka) -> None:
        self._kafka = kafka
        self._chance = random.Random(1)
        self._count = 0
        settings = {"compression.type": "lz4", "queue.buffering.max.messages": ORDERS * 2, "log_level": 0}
        self._producer = Producer({"bootstrap.servers": kafka.servers, **settings})

    def load(self) -> list[str]:
        """Fills the topics with the last day's, and returns the statements that declare their tables."""
        self._kafka.create_topic("orders", 4)
        self._kafka.create_topic("shops")
        for shop, city in SHOPS.items():
            self._producer.produce("shops", json.dumps({"id": shop, "city": city}))
        start = time.time() - DAY
        for number in range(ORDERS):
            share = number / ORDERS
            self.send(start + DAY * (share + math.sin(4 * math.pi * share) / 20))  # A day has two rushes.
        self._producer.flush()
        return [self._kafka.table("orders", COLUMNS), self._kafka.table("shops", "id STRING, city STRING")]

    def send(self, moment: float) -> None:
        chance = self._chance
        [product] = chance.choices(list(PRICES), weights=[9, 5, 2, 6, 3])
        order = {
            "order_id": self._count,
            "shop": chance.choice(list(SHOPS)),
            "product": product,
            "qty": chance.randint(1, 9),
            "price": PRICES[product],
            "note": chance.choice(NOTES),
            "customer": {"id": chance.randrange(9000), "tier": chance.choice(["new", "regular", "gold"])},
        }
        self._producer.produce("orders", json.dumps(order), str(self._count), timestamp=int(moment * 1000))
        self._producer.poll(0)
        self._count += 1
