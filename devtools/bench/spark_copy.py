"""Spark's copy of the workload to partitioned Parquet: spark_copy.py BROKERS TOPIC COLUMNS FOLDER

It prints the job's seconds without Spark's start.
"""

import importlib
import sys
import time

brokers, topic, columns, folder = sys.argv[1:]
spark = importlib.import_module("pyspark.sql").SparkSession.builder.getOrCreate()
began = time.perf_counter()
records = spark.read.format("kafka").options(**{"kafka.bootstrap.servers": brokers, "subscribe": topic}).load()
rows = records.selectExpr(f"from_json(CAST(value AS STRING), '{columns}') AS r").selectExpr("r.*", "hour(r.ts) AS hour")
rows.write.mode("overwrite").partitionBy("hour").parquet(folder)
print(time.perf_counter() - began)
