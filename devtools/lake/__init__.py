"""The lake's real servers, on loopback: an S3 server, HDFS and Hive's metastores."""
