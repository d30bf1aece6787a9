"""Other programs that keep Iceberg tables, for the tests and the benchmark."""
