# DuckDB's own shell, which Parquet scans are measured against.
channels:
  - conda-forge
dependencies:
  - duckdb-cli=1.5.1
