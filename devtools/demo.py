"""Starts a broker with made-up data, and runs queries on it or leaves it to play with."""

import json
import re
import subprocess
import sys
import tempfile
import time

from devtools.broker import Kafka
from devtools.browser import chromium
from devtools.build import DIPPER, build
from devtools.cache import ROOT
from devtools.loopback import is_listening
from devtools.sample import Orders
from devtools.server import Server

QUERIES = {
    "Find one record": "SELECT order_id, product, qty, `__partition`, `__offset`\nFROM orders WHERE order_id = 123456",
    "Aggregate the whole topic": (
        "SELECT product, count(*) AS orders, sum(qty * price) AS revenue\n"
        "FROM orders GROUP BY product ORDER BY revenue DESC"
    ),
    "Read only the last 10 minutes": (
        "SELECT count(*) AS orders, round(avg(qty), 2) AS mean_qty FROM orders\n"
        "WHERE `__timestamp` > 1000 * to_unix_timestamp(CURRENT_TIMESTAMP - INTERVAL '10' MINUTES)"
    ),
    "Join two topics": (
        "SELECT s.city, sum(o.qty) AS items\n"
        "FROM orders o JOIN shops s ON o.shop = s.id GROUP BY s.city ORDER BY items DESC"
    ),
}

UPKEEP = """
CREATE INDEX by_id ON TABLE orders (order_id) EVERY 1 MINUTES;
CREATE TABLE sales (order_id BIGINT, product STRING, revenue DECIMAL(12,2)) PARTITIONED BY (shop STRING);
CREATE PIPE archiving EVERY 1 MINUTES AS INSERT INTO sales SELECT order_id, product, qty * price, shop FROM orders"""


def show(home: str, sql: str) -> None:
    print(f"{sql};", flush=True)
    command = [str(DIPPER), "--home", home, "--outputformat", "table", "--stats", "-e", sql]
    stats = json.loads(subprocess.run(command, check=True, stderr=subprocess.PIPE).stderr)
    if stats["columns"]:
        print(f"Read {stats['records_read']:,} records in {stats['elapsed_ms']:.0f} ms.")


def run() -> None:
    build("release", "dipper", "libdipper")
    print("Starting Kafka and loading a day of made-up orders.\n", flush=True)
    with Kafka() as kafka, tempfile.TemporaryDirectory() as home:
        for statement in Orders(kafka).load():
            show(home, statement)
        for title, query in QUERIES.items():
            print(f"\n-- {title}")
            show(home, query)
    print("\nTo open the console on this data, run ./dev console, and go to http://localhost:10002")


def take_picture(url: str) -> None:
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 860}, timezone_id="UTC")
        page.goto(f"{url}/#/table?in=default&name=orders&view=search")
        page.get_by_label("Text", exact=True).fill("refund")
        page.get_by_role("combobox", name="In", exact=True).select_option("note")
        page.get_by_role("button", name="Search").click()
        page.get_by_role("button", name="Columns of orders").first.click()
        page.get_by_text(re.compile(r"^\d,\d+ records")).wait_for()
        page.get_by_role("gridcell", name="came late").first.wait_for()
        page.screenshot(path=ROOT / "docs/console.png")


def play(port: int, web_port: int, only_picture: bool) -> None:
    for flag, wanted in ("--port", port), ("--web-port", web_port):
        if is_listening(wanted):
            sys.exit(f"dev: the port {wanted} is taken; give another with {flag}")
    build("release", "dipper", "libdipper")
    with Kafka(port=port) as kafka, tempfile.TemporaryDirectory() as home:
        orders = Orders(kafka)
        subprocess.run([DIPPER, "--home", home, "-e", ";".join([*orders.load(), UPKEEP])], check=True)
        with Server([DIPPER, "--home", home, "-b", kafka.servers], web_port=web_port):
            if only_picture:
                return take_picture(f"http://localhost:{web_port}")
            print(f"\nThe console is at http://localhost:{web_port}, and new orders keep coming. For a shell:\n")
            print(f"  {DIPPER} -b localhost:{port} --home {home}\n\nCtrl-C stops it and deletes the data.", flush=True)
            while True:
                orders.send(time.time())
                time.sleep(0.4)
