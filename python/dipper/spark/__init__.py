"""Dipper on Apache Spark: the driver and the tasks of `hive.execution.engine=spark`, and a data source."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


def register(spark: SparkSession) -> None:
    """Lets the session use `spark.read.format("dipper")`. Its workers' Python must have this package too."""
    from dipper.spark.source import Scan

    spark.dataSource.register(Scan)
    jar = Path(__file__).with_name("source.jar")
    spark.sql(f'ADD JAR "{jar.as_uri()}"')
