"""Run by the Python that has pyodbc, with a connection string and queries. It prints what it finds."""

import sys
import threading

import pyodbc

place, every_type, endless = sys.argv[1:]
connection = pyodbc.connect(place)
cursor = connection.cursor()
found = {
    "tables": [tuple(row[1:4]) for row in cursor.tables(schema="shop")],
    "columns": [(row.column_name, row.type_name) for row in cursor.columns("every\\_type", schema="shop")],
    "keys": cursor.primaryKeys("every_type", schema="shop").fetchall(),
    "rows": [tuple(row) for row in cursor.execute(every_type)],
}
names = "big", "money", "text", "bytes", "day", "moment", "twice"
first = cursor.execute(f"SELECT {', '.join(names)} FROM shop.every_type WHERE flag").fetchone()
matching = " AND ".join(f'"{name}" = ?' for name in names)
found["matches"] = cursor.execute(f"SELECT count(*) FROM shop.every_type WHERE {matching}", *first).fetchval()
for name, statement in ("error", "SELECT * FROM nope"), ("cancel", endless):
    if name == "cancel":
        threading.Timer(1, cursor.cancel).start()
    try:
        cursor.execute(statement)
    except pyodbc.Error as error:
        found[name] = error.args
connection.commit()
print(repr(found))
