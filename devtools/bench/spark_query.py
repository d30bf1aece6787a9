"""Spark's answer to a query on two of the workload's fields: spark_query.py BROKERS TOPIC QUERY"""

import importlib
import sys

brokers, topic, query = sys.argv[1:]
spark = importlib.import_module("pyspark.sql").SparkSession.builder.getOrCreate()
options = {
    "kafka.bootstrap.servers": brokers,
    "kafka.max.partition.fetch.bytes": 4 << 20,
    "kafka.max.poll.records": 20_000,
    "kafka.receive.buffer.bytes": -1,
    "subscribe": topic,
}
records = spark.read.format("kafka").options(**options).load()
rows = records.selectExpr("from_json(CAST(value AS STRING), 'country STRING, added INT') AS r").selectExpr("r.*")
rows.createTempView("events")
for row in spark.sql(query).collect():
    print(*row, sep="\t")
