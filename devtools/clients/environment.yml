# PostgreSQL's own clients. The ODBC driver needs an older libpq than the toolchain would allow.
channels:
  - conda-forge
dependencies:
  - postgresql
  - psqlodbc
  - pyodbc=5
  - unixodbc=2
