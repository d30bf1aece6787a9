"""A Spark session that answers each line of its input as a query: spark_warm.py BROKERS TOPIC HOME

The view `spark_source` reads two of the workload's fields through Spark's own Kafka source, and `dipper_source` all of
them through Dipper's. An empty line ends each answer.
"""

import importlib
import sys

from devtools.bench.spark_query import read_fields

brokers, topic, home = sys.argv[1:]
spark = importlib.import_module("pyspark.sql").SparkSession.builder.getOrCreate()
read_fields(spark, brokers, topic).createTempView("spark_source")
importlib.import_module("dipper.spark").register(spark)
spark.read.format("dipper").option("home", home).load(topic).createOrReplaceTempView("dipper_source")
for query in sys.stdin:
    for row in spark.sql(query).collect():
        print(*row, sep="\t")
    print(flush=True)
