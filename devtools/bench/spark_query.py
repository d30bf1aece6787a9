"""Spark's answer to a query on two of the workload's fields: spark_query.py BROKERS TOPIC QUERY"""

import importlib
import sys
from typing import Any


def read_fields(spark: Any, brokers: str, topic: str) -> Any:
    options = {
        "kafka.bootstrap.servers": brokers,
        "kafka.max.partition.fetch.bytes": 4 << 20,
        "kafka.max.poll.records": 20_000,
        "kafka.receive.buffer.bytes": -1,
        "subscribe": topic,
    }
    records = spark.read.format("kafka").options(**options).load()
    return records.selectExpr("from_json(CAST(value AS STRING), 'country STRING, added INT') AS r").selectExpr("r.*")


if __name__ == "__main__":
    brokers, topic, query = sys.argv[1:]
    spark = importlib.import_module("pyspark.sql").SparkSession.builder.getOrCreate()
    read_fields(spark, brokers, topic).createTempView("events")
    for row in spark.sql(query).collect():
        print(*row, sep="\t")
