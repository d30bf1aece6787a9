"""The lake's real servers, on loopback: an S3 server, HDFS and Hive's metastores."""

from pathlib import Path

HERE = Path(__file__).parent
