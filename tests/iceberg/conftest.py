from tests.helpers.spark_iceberg import iceberg_spark

__all__ = ["iceberg_spark"]
