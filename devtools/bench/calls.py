"""Makes a call of every function in the registry from its signatures, with DuckDB's nearest call."""

import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass

from devtools.build import DIPPER

# The arguments for a parameter, by its name or else its type. Parameters of one kind take them in turn.
BY_NAME = {
    "between_entries": ["' '"],
    "bins": ["20"],
    "bits": ["256"],
    "charset": ["'UTF-8'"],
    "digits": ["digits"],
    "filler": ["'*'"],
    "fraction": ["0.5"],
    "json": ["doc"],
    "length": ["12"],
    "part": ["'re'"],
    "path": ["'a/b'"],
    "pattern": ["'yyyy-MM-dd HH:mm'"],
    "places": ["2"],
    "regex": ["'([0-9]+)'"],
    "seconds": ["epoch"],
    "separator": ["' '"],
    "start": ["2"],
    "structs": ["lines"],
    "url": ["url"],
    "weekday": ["'MO'"],
    "xml": ["xml"],
    "zone_name": ["'Europe/Oslo'"],
}
BY_TYPE = {
    "any": ["customer", "id", "epoch"],
    "array": ["nums", "nums"],
    "binary": ["bytes"],
    "boolean": ["paid"],
    "date": ["dt", "DATE '2020-01-01'"],
    "decimal": ["price"],
    "double": ["y", "x", "x + 1"],
    "float": ["CAST(x AS FLOAT)"],
    "instant": ["CAST(ts AS TIMESTAMP WITH LOCAL TIME ZONE)"],
    "int": ["qty", "3"],
    "interval_day_time": ["ts - TIMESTAMP '2020-01-01 00:00:00'"],
    "interval_year_month": ["if(paid, INTERVAL '1' YEAR, INTERVAL '14' MONTH)"],
    "map": ["attrs"],
    "number": ["x", "y"],
    "primitive": ["customer", "qty", "id"],
    "string": ["note", "'re'", "'_'"],
    "text": ["note"],
    "time": ["ts"],
    "timestamp": ["ts", "TIMESTAMP '2020-01-01 00:00:00'"],
    "uniontype": ["create_union(qty % 2, id, note)"],
}
KEY = "'0123456789abcdef'"
# The arguments of functions whose signatures do not say which values make sense.
ARGUMENTS = {
    "aes_decrypt": f"aes_encrypt(bytes, {KEY}), {KEY}",
    "aes_encrypt": f"bytes, {KEY}",
    "and": "paid, qty > 3",
    "assert_true": "qty > 0",
    "concat_ws": "'-', country, note",
    "conv": "digits, 10, 16",
    "create_union": "qty % 2, id, note",
    "get_json_object": "doc, '$.buyer.name'",
    "json_read": "doc, 'struct<id:bigint,kind:string>'",
    "json_tuple": "doc, 'id', 'kind'",
    "like": "note, '%r_fund%'",
    "likeany": "note, '%gift%', 'red%'",
    "map": "'a', qty, 'b', id",
    "named_struct": "'a', qty, 'b', note",
    "ntile": "4",
    "parse_url": "url, 'HOST'",
    "parse_url_tuple": "url, 'HOST', 'QUERY:ref'",
    "printf": "'%s has %d at %.2f', country, qty, x",
    "sort_array_by": "lines, 'n'",
    "stack": "2, id, customer",
    "tinyint": "qty",
    "tumbling_window": "ts, INTERVAL '5' MINUTE",
    "unbase64": "base64(bytes)",
    "unhex": "digits",
    "width_bucket": "x, 0, 1000, 10",
}
# Arguments for a parameter of one function.
SPECIAL = {
    ("concat", "a"): "note",
    ("format_number", "pattern"): "'#,##0.00'",
    ("from_utc_timestamp", "time"): "ts",
    ("index", "key"): "'b'",
    ("array_join", "separator"): "','",
    ("extract_union", "tag"): "1",
    ("months_between", "start"): "TIMESTAMP '2020-01-01 00:00:00'",
    ("datediff", "start"): "DATE '2020-01-01'",
    ("substr", "text"): "note",
    ("to_utc_timestamp", "time"): "ts",
    ("trunc", "unit"): "'MM'",
    ("xpath", "path"): "'a/*/text()'",
}
# DuckDB's spelling, where it is not the same name with the same arguments.
NEAREST = {
    "^": "xor({0}, {1})",
    "<=>": "{0} IS NOT DISTINCT FROM {1}",
    "add_months": "strftime({0} + to_months({1}), '%Y-%m-%d')",
    "and": "{0} AND {1}",
    "approx_distinct": "approx_count_distinct({0})",
    "array": "[{0}]",
    "array_compact": "list_filter({0}, lambda e: e IS NOT NULL)",
    "array_except": "list_distinct(list_filter({0}, lambda e: NOT list_contains({1}, e)))",
    "array_join": "array_to_string({0}, {1})",
    "array_max": "list_max({0})",
    "array_min": "list_min({0})",
    "array_remove": "list_filter({0}, lambda e: e <> {1})",
    "array_slice": "list_slice({0}, {1}, {1} + {2})",
    "array_union": "list_distinct(list_concat({0}, {1}))",
    "between": "{0} BETWEEN {1} AND {2}",
    "bround": "round_even({0}, 0)",
    "chr": "chr({0}::INT % 256)",
    "collect_list": "list({0})",
    "collect_set": "list(DISTINCT {0})",
    "conv": "to_base({0}::BIGINT, {2})",
    "date_format": "strftime({0}, '%Y-%m-%d %H:%M')",
    "date_sub": "{0} - {1}",
    "datediff": "{0} - {1}",
    "decode": "decode({0})",
    "div": "{0} // {1}",
    "encode": "encode({0})",
    "explode": "unnest({0})",
    "find_in_set": "list_position(string_split({1}, ','), {0})",
    "format_number": "format('{{:,.2f}}', {0})",
    "from_unixtime": "strftime(make_timestamp({0} * 1000000), '%Y-%m-%d %H:%M:%S')",
    "from_utc_timestamp": "timezone({1}, timezone('UTC', {0}))",
    "get_json_object": "json_extract_string({0}, {1})",
    "in": "{0} IN ({1}, {2})",
    "index": "{0}[{1}]",
    "inline": "unnest({0})",
    "isfalse": "{0} IS FALSE",
    "isnotfalse": "{0} IS NOT FALSE",
    "isnotnull": "{0} IS NOT NULL",
    "isnottrue": "{0} IS NOT TRUE",
    "isnull": "{0} IS NULL",
    "istrue": "{0} IS TRUE",
    "json_read": """from_json({0}, '{{"id": "BIGINT", "kind": "VARCHAR"}}')""",
    "json_tuple": "json_extract_string({0}, [{1}, {2}])",
    "last_day": "last_day({0})::VARCHAR",
    "like": "{0} LIKE {1}",
    "likeany": "{0} LIKE {1} OR {0} LIKE {2}",
    "locate": "instr({1}, {0})",
    "map": "MAP {{{0}: {1}, {2}: {3}}}",
    "murmur_hash": "hash({0})",
    "named_struct": "{{{0}: {1}, {2}: {3}}}",
    "negative": "-{0}",
    "not": "NOT {0}",
    "percentile": "quantile_cont({0}, {1})",
    "percentile_approx": "approx_quantile({0}, {1})",
    "percentile_disc": "quantile_disc({0}, {1})",
    "pmod": "({0} % {1} + {1}) % {1}",
    "posexplode": "{{a: unnest({0}), b: generate_subscripts({0}, 1)}}",
    "rand": "random()",
    "rand()": "random()",
    "regexp_extract": "regexp_extract({0}, {1}, 1)",
    "regexp_replace": "regexp_replace({0}, {1}, {2}, 'g')",
    "rlike": "regexp_matches({0}, {1})",
    "sha2": "sha256({0})",
    "shiftleft": "{0} << 3",
    "shiftright": "{0} >> 3",
    "shiftrightunsigned": "{0} >> 3",
    "size": "len({0})",
    "sort_array": "list_sort({0})",
    "sort_array_by": "list_sort({0})",
    "space": "repeat(' ', {0})",
    "split": "regexp_split_to_array({0}, {1})",
    "stack": "unnest([{1}, {2}])",
    "struct": "row({0}, {1})",
    "tinyint": "{0}::TINYINT",
    "to_date": "{0}::DATE",
    "to_epoch_milli": "epoch_ms({0})",
    "to_utc_timestamp": "timezone('UTC', timezone({1}, {0}))",
    "tumbling_window": "time_bucket({1}, {0})",
    "unbase64": "from_base64({0})",
    "unix_timestamp": "epoch({0}::TIMESTAMP)",
    "uuid()": "uuid()::VARCHAR",
    "~": "~{0}",
} | {
    f"floor_{unit}": f"date_trunc('{unit}', {{0}})"
    for unit in ("second", "minute", "hour", "day", "week", "month", "quarter", "year")
}
# They need a topic, or grouping sets.
UNCALLED = {"kafka_header", "grouping"}


@dataclass(frozen=True)
class Call:
    family: str
    own: str
    # DuckDB may refuse it, if it has no such function.
    peer: str
    gives_rows: bool


def _split(arguments: str) -> list[str]:
    """At the commas outside brackets and quotes."""
    return [part.strip() for part in re.findall(r"(?:'[^']*'|\([^()]*\)|[^,'(])+", arguments)]


def _arguments(function: str, parameters: str) -> list[str]:
    if function in ARGUMENTS:
        return _split(ARGUMENTS[function])
    arguments: list[str] = []
    kinds: list[str] = []
    for parameter in _split(parameters):
        kind, name = parameter.removesuffix("...").split()[:2]
        if (" = " in parameter and name not in ("places", "length")) or name == "options":
            continue
        choices = ["ts_text"] if (kind, name) == ("text", "time") else BY_NAME.get(name, BY_TYPE[kind])
        if function.startswith("mask") and name == "value":
            choices = ["email"]
        arguments.append(SPECIAL.get((function, name), choices[kinds.count(kind) % len(choices)]))
        kinds.append(kind)
    return arguments


def _call(family: str, function: str, signature: str) -> Call:
    parameters, result = signature.removeprefix("(").rsplit(") -> ", 1)
    arguments = _arguments(function, parameters)
    listed = ", ".join(arguments)
    is_operator = not function[0].isalpha() and len(arguments) == 2
    own = f" {function} ".join(arguments) if is_operator else f"`{function}`({listed})"
    nearest = NEAREST.get(function, own if is_operator else f"{function}({listed})".replace("{", "{{"))
    return Call(
        family,
        own,
        nearest.format(*arguments) if arguments else NEAREST.get(function + "()", own.replace("`", "")),
        result == "rows",
    )


def calls() -> Iterator[Call]:
    """One for each signature on the reference page."""
    page = subprocess.run([DIPPER, "--reference", "functions"], check=True, capture_output=True, text=True).stdout
    family = ""
    seen: set[Call] = set()
    for line in page.splitlines():
        family = line.removeprefix("## ") if line.startswith("## ") else family
        if not line.startswith("| `"):
            continue
        names, signatures = (re.findall("`(.+?)`", cell.replace("\\|", "|")) for cell in line.split(" | ")[:2])
        for signature in [] if names[0] in UNCALLED else signatures:
            if (call := _call(family, names[0], signature)) not in seen:
                seen.add(call)
                yield call
