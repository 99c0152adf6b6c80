"""Uses psycopg2 directly, and returns what came of each use."""

import datetime
import decimal
from collections.abc import Callable
from typing import Any

import psycopg2
from ansible.module_utils.basic import AnsibleModule
from psycopg2 import extras, sql

module = AnsibleModule({"dsn": {}})
connection = psycopg2.connect(module.params["dsn"])
cursor = connection.cursor()

MOMENT = datetime.datetime(2020, 1, 2, 3, 4, 5, 6000)
VALUES = [
    *(
        None,
        True,
        -1,
        2**70,
        -1.5,
        float("inf"),
        decimal.Decimal("-1.10"),
        "it's",
        "back\\slash",
        "ünï",
        "100%",
        "nul\0",
    ),
    *(MOMENT, MOMENT.date(), MOMENT.time(), MOMENT.replace(tzinfo=datetime.UTC), datetime.timedelta(-1, 2, 3)),
    *([], [None], [1, None], [["a,b", '"'], ["NULL", "\\{"]], (1, "a"), b"\0\xff", {"a": 1}, extras.Json({"a": "'"})),
]
FILLINGS = [
    ("%s %% %s", [1, 2]),
    ("%(a)s %(a)s %%", {"a": "x", "b": object()}),
    ("%", None),
    ("%%", ()),
    ("%s %s", [1]),
    ("%s", [1, 2]),
    ("none", [1]),
    ("%(a)s %s", {"a": 1}),
    ("%(a)s", {"b": 1}),
]
QUERIES = [
    "select 1::int2, 1::oid, 1.5::float4, 'NaN'::numeric, 'a'::name, '1 2'::int2vector, '{a}'::name[], '[2:3]={1,2}'::int[]",
    "select '-1 year -2 mons +3 days -04:05:06.5'::interval, '100:00'::interval, '24:00'::time, '1:2+03'::timetz",
    "select 'infinity'::timestamptz, '-infinity'::date, '{\"a\": [1]}'::jsonb, array['::1'::inet], gen_random_uuid() is null",
    "create table things (id int primary key); insert into things values (1), (2)",
    "create table things (id int primary key); insert into things values (1), (1)",
    "select 1 where false",
    "select 1;\n  selec 2",
    "select " + "1, " * 40 + "missing" + ", 1" * 40,
    "select upper(1)",
    "do $$ begin raise notice 'noted' using hint = 'look'; perform nothing(); end $$",
    "create database other",
    "-- nothing",
]


def outcome(work: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return work(*arguments)
    except psycopg2.Error as error:
        return [
            [kind.__name__ for kind in type(error).__mro__[:2]],
            str(error),
            error.pgcode,
            error.diag.message_primary,
        ]
    except (ValueError, TypeError, LookupError) as error:
        return type(error).__name__
    finally:
        connection.rollback()


def ask(query: str, values: Any = None) -> list[Any]:
    cursor.execute(query, values)
    rows = cursor.fetchall() if cursor.description else []
    shown = [[repr(bytes(cell) if isinstance(cell, memoryview) else cell) for cell in row] for row in rows]
    return [cursor.statusmessage, cursor.rowcount, shown]


def by_name(factory: type) -> list[Any]:
    with connection.cursor(cursor_factory=factory) as named:
        named.execute("select 1 as a, 'x' as b")
        row = named.fetchone()
        return [dict(row), list(row), row["b"], "a" in row, row.get("c"), named.fetchone()]


def read_only(autocommit: bool) -> list[Any]:
    connection.set_session("serializable", readonly=True, autocommit=autocommit)
    return ask("select current_setting('transaction_isolation'), current_setting('transaction_read_only')")


composed = sql.SQL("select {} from {name}").format(
    sql.SQL(", ").join([sql.Literal("a'"), sql.Placeholder()]), name=sql.Identifier("public", 'a"b')
)
found = {
    "quoted": [outcome(lambda it: cursor.mogrify("%s", [it]).decode(), value) for value in VALUES],
    "returned": [outcome(ask, "select %s", [value]) for value in VALUES],
    "filled": [outcome(lambda *it: cursor.mogrify(*it).decode(), *filling) for filling in FILLINGS],
    "answers": [outcome(ask, query) for query in QUERIES],
    "notices": connection.notices,
    "rows": [outcome(by_name, factory) for factory in (extras.DictCursor, extras.RealDictCursor)],
    "composed": composed.as_string(connection),
    "read only": [outcome(read_only, autocommit) for autocommit in (False, True)],
}
module.exit_json(found=found)
