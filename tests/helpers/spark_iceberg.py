"""Spark's Iceberg runtime, as a peer for the tests that are marked `long`."""

import pytest

from devtools.iceberg.spark import IcebergSpark, SparkError

__all__ = ["IcebergSpark", "SparkError", "iceberg_spark"]


@pytest.fixture(scope="module")
def iceberg_spark(tmp_path_factory):
    with IcebergSpark(tmp_path_factory.mktemp("iceberg-spark")) as spark:
        yield spark
