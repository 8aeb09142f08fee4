"""Synthetic tables. Each function of (rng, rows) here can be named by a `Feed`."""

from collections.abc import Callable
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Rng = np.random.Generator
LATIN = "abcdefghijklmnopqrstuvwxyz"
HANZI = "张王李赵刘陈杨黄周吴伟芳娜敏静丽强磊军洋北京上海广州深圳朝阳区海淀浦东路街号楼单元室中山人民建设"  # noqa: E501


def words(rng: Rng, count: int, alphabet: str = LATIN, low: int = 2, high: int = 10) -> list[str]:
    letters = list(alphabet)
    return ["".join(rng.choice(letters, n)) for n in rng.integers(low, high, count)]


def pick(rng: Rng, values: list[str], rows: int) -> pa.Array:
    """Draws with a long tail, as real categories and vocabularies have."""
    return pa.array(values).take((len(values) * rng.random(rows) ** 3).astype(np.int64))


def phrases(rng: Rng, vocabulary: list[str], rows: int, most: int, gap: str = " ") -> pa.Array:
    ends = np.concatenate([[0], np.cumsum(rng.integers(1, most + 1, rows))]).astype(np.int32)
    return pc.binary_join(pa.ListArray.from_arrays(ends, pick(rng, vocabulary, ends[-1])), gap)


def sparse(rng: Rng, column: pa.Array, share: float) -> pa.Array:
    return pc.if_else(rng.random(len(column)) < share, pa.scalar(None, column.type), column)


def labelled(prefix: str, numbers: NDArray[np.int64]) -> pa.Array:
    return pc.binary_join_element_wise(prefix, pa.array(numbers).cast(pa.string()), "")


def money(rng: Rng, rows: int) -> pa.Array:
    cents = pa.array(rng.lognormal(8, 2, rows).astype(np.int64) % 10**10)
    return pc.multiply(cents.cast(pa.decimal128(19)), Decimal("0.01")).cast(pa.decimal128(12, 2))


def dates(rng: Rng, rows: int) -> pa.Array:
    return pa.array(rng.integers(18000, 20500, rows).astype(np.int32)).cast(pa.date32())


def times(rng: Rng, rows: int) -> pa.Array:
    return pa.array(1_700_000_000 + np.cumsum(rng.integers(0, 4, rows)), pa.timestamp("s"))


def orders(rng: Rng, rows: int) -> pa.Table:
    return pa.table(
        {
            "order_id": np.cumsum(rng.integers(1, 9, rows)),
            "customer_id": rng.integers(1, 5_000_000, rows),
            "quantity": rng.integers(1, 51, rows),
            "price": money(rng, rows),
            "discount": sparse(rng, money(rng, rows), 0.3),
            "status": pick(rng, ["shipped", "open", "returned", "cancelled"], rows),
            "city": pick(rng, words(rng, 3000, low=4, high=14), rows),
            "ship_date": dates(rng, rows),
            "created_at": times(rng, rows),
            "note": sparse(rng, phrases(rng, words(rng, 20000), rows, 8), 0.1),
        }
    )


def untidy_orders(rng: Rng, rows: int, days: int = 30) -> pa.Table:
    """Orders from so many days, in no order of time, with blanks around and tabs in some notes."""
    table = orders(rng, rows).drop_columns(["created_at"])
    note = table["note"]
    note = pc.if_else(rng.random(rows) < 0.1, pc.binary_join_element_wise("", note, "", " "), note)
    note = pc.if_else(rng.random(rows) < 0.02, pc.binary_join_element_wise(note, "x", "\t"), note)
    created = pa.array((19_700 * 86_400) + rng.integers(0, days * 86_400, rows), pa.timestamp("s"))
    return (
        table.drop_columns("note").append_column("created_at", created).append_column("note", note)
    )


def years_of_orders(rng: Rng, rows: int) -> pa.Table:
    return untidy_orders(rng, rows, days=3000)


def bank(rng: Rng, rows: int) -> pa.Table:
    return pa.table(
        {
            "day": dates(rng, rows),
            "customer_id": labelled("CUST_", rng.integers(1, 10**8, rows)),
            "name": pick(rng, words(rng, 50000, HANZI, 2, 4), rows),
            "address": sparse(rng, phrases(rng, words(rng, 5000, HANZI, 2, 5), rows, 6, ""), 0.05),
            "phone": labelled("138****", rng.integers(1000, 10000, rows)),
            "amount": money(rng, rows),
            "channel": pick(rng, ["APP", "WEB", "ATM", "POS", "BRANCH"], rows),
        }
    )


def reviews(rng: Rng, rows: int) -> pa.Table:
    vocabulary = words(rng, 20000)
    for at, word in enumerate(vocabulary):
        if at % 11 == 5:
            vocabulary[at] = [f"{word},", f"{word},", f"{word}.\n", f'"{word}"'][at % 4]
    return pa.table(
        {
            "id": np.arange(1, rows + 1),
            "title": phrases(rng, vocabulary, rows, 6),
            "stars": rng.integers(1, 6, rows),
            "body": phrases(rng, vocabulary, rows, 70),
            "posted_at": times(rng, rows),
        }
    )


def people(rng: Rng, rows: int) -> pa.Table:
    return pa.table(
        {
            "name": phrases(rng, words(rng, 30000, low=3), rows, 3, "|"),
            "age": rng.integers(18, 90, rows),
            "dep": pick(rng, ["BSC", "BE", "PhD", "MS", "MBA"], rows),
            "joined": dates(rng, rows),
        }
    )


def metrics(rng: Rng, rows: int) -> pa.Table:
    gauges = {f"g{n}": np.round(rng.normal(0, 10 ** (n % 4), rows), 5) for n in range(40)}
    counters = {f"c{n}": rng.integers(0, 10 ** (1 + n % 7), rows) for n in range(20)}
    return pa.table({"at": times(rng, rows), **gauges, **counters})


def floats(rng: Rng, rows: int) -> pa.Table:
    return pa.table({f"x{n}": rng.normal(0, 10 ** (n % 5), rows) for n in range(10)})


def ledger(rng: Rng, rows: int) -> pa.Table:
    return pa.table({"id": np.arange(rows), **{f"m{n}": money(rng, rows) for n in range(10)}})


def mostly_empty(rng: Rng, rows: int) -> pa.Table:
    kinds = [
        lambda: pa.array(rng.integers(0, 10**6, rows)),
        lambda: money(rng, rows),
        lambda: pick(rng, words(rng, 200, low=5), rows),
    ]
    others = {f"a{n}": sparse(rng, kinds[n % 3](), 0.95) for n in range(90)}
    return pa.table({"id": np.arange(rows), **others})


def wide(rng: Rng, rows: int) -> pa.Table:
    counts = {f"n{n}": rng.integers(0, 10**4, rows) for n in range(1000)}
    levels = {f"x{n}": np.round(rng.normal(0, 10, rows), 3) for n in range(1000)}
    return pa.table(counts | levels)


def requests(rng: Rng, rows: int) -> pa.Table:
    return pa.table(
        {
            "host": labelled("web-", rng.integers(1, 400, rows)),
            "at": times(rng, rows),
            "method": pick(rng, ["GET", "POST", "PUT"], rows),
            "page": phrases(rng, words(rng, 5000), rows, 6, "/"),
            "status": rng.choice([200, 200, 200, 302, 404, 500], rows),
            "size": rng.integers(0, 10**6, rows),
        }
    )


def messages(rng: Rng, rows: int) -> pa.Table:
    """Log messages of 200 kinds, each with an id, an address and a number."""
    wording = pa.array(words(rng, 800, "ghijklmnopqrtuvwxyz", 6, 10))
    kind = (200 * rng.random(rows) ** 3).astype(np.int64)
    first, second, third, fourth = (wording.take(4 * kind + at) for at in range(4))
    request = labelled("req-", rng.integers(0, 10**9, rows))
    address = labelled("10.2.0.", rng.integers(0, 256, rows))
    size = labelled("", rng.integers(0, 10**6, rows))
    parts = [first, second, request, "from", address, third, "after", size, fourth]
    return pa.table({"at": times(rng, rows), "message": pc.binary_join_element_wise(*parts, " ")})


def widening(rng: Rng, rows: int) -> pa.Table:
    """Orders whose quantities are whole numbers in all rows but the last."""
    table = orders(rng, rows)
    quantity = np.append(table["quantity"].to_numpy()[:-1], 2.5)
    return table.set_column(table.column_names.index("quantity"), "quantity", [quantity])


def checkouts(rng: Rng, rows: int) -> pa.Table:
    """Objects within objects, and arrays of strings and of objects."""

    def lists(most: int, items: Callable[[int], pa.Array]) -> pa.Array:
        ends = np.concatenate([[0], np.cumsum(rng.integers(0, most + 1, rows))]).astype(np.int32)
        return pa.ListArray.from_arrays(ends, items(ends[-1]))

    def parts(count: int) -> pa.Array:
        fields = {
            "sku": labelled("sku-", rng.integers(0, 50_000, count)),
            "count": rng.integers(1, 9, count),
            "price": rng.integers(1, 99_999, count) / 100,
        }
        return pa.record_batch(fields).to_struct_array()

    place = {"city": pick(rng, words(rng, 3000), rows), "lat": rng.uniform(-90, 90, rows).round(4)}
    user = {
        "id": rng.integers(1, 5_000_000, rows),
        "name": phrases(rng, words(rng, 5000), rows, 3),
        "place": pa.record_batch(place).to_struct_array(),
    }
    return pa.table(
        {
            "id": np.arange(rows),
            "at": times(rng, rows),
            "user": pa.record_batch(user).to_struct_array(),
            "tags": lists(4, lambda count: pick(rng, words(rng, 200), count)),
            "parts": lists(4, parts),
            "paid": rng.random(rows) < 0.9,
        }
    )


def log_events(rng: Rng, rows: int) -> pa.Table:
    """Some have a trace, a status or a stack trace."""
    millis = 1_700_000_000_000 + np.cumsum(rng.integers(0, 9, rows))
    frames = [f"at com.shop.{word}.run({word}.java:{len(word)})" for word in words(rng, 300)]
    text = phrases(rng, words(rng, 400), rows, 10)
    traces = [rng.bytes(16).hex() for _ in range(rows // 5 + 1)]
    return pa.table(
        {
            "timestamp": pa.array(millis, pa.timestamp("ms", "UTC")),
            "level": pick(rng, ["INFO", "INFO", "DEBUG", "WARN", "ERROR"], rows),
            "logger": pick(rng, [f"com.shop.{word}" for word in words(rng, 80)], rows),
            "thread": labelled("http-exec-", rng.integers(1, 40, rows)),
            "trace_id": sparse(rng, pa.array(traces).take(np.arange(rows) // 5), 0.2),
            "message": pc.binary_join_element_wise(text, labelled("id=", millis % 99_991), " "),
            "stack_trace": sparse(rng, phrases(rng, frames, rows, 20, "\n\t"), 0.98),
            "host": labelled("node-", rng.integers(1, 9, rows)),
            "status": sparse(rng, pa.array(rng.choice([200, 200, 404, 500], rows)), 0.5),
        }
    )


def traced_requests(rng: Rng, rows: int) -> pa.Table:
    """The log of requests that overlap. Each has six lines, and one in 16 ends in an error."""
    request, step = np.divmod(np.arange(rows), 6)
    fate = rng.integers(0, 64, request[-1] + 1)[request]
    millis = 1_710_500_000_000 + request * 10 + step * 300 + rng.integers(0, 300, rows)
    ids = rng.integers(10**17, 10**18, request[-1] + 1)
    lines = [
        ("INFO", "Received POST /api/orders from customer "),
        ("DEBUG", "Loaded the basket and its prices for customer "),
        ("INFO", "Reserved stock in the warehouse for order "),
        ("DEBUG", "Sent the charge to the payment provider as attempt "),
        ("INFO", "Wrote the confirmation to the outbox as entry "),
        ("INFO", "Answered with status 201 for order "),
        ("WARN", "GC overhead limit exceeded after collection "),
        ("WARN", "Connection is not available for borrower "),
        ("ERROR", "java.lang.OutOfMemoryError: Java heap space in export "),
        ("ERROR", "java.net.ConnectException: Connection refused for order "),
        ("ERROR", "Card declined for order "),
    ]
    kind = np.where((step == 3) & (fate < 2), 6 + fate, step)
    kind = np.where((step == 5) & (fate < 4), 8 + fate % 3, kind)
    order = np.argsort(millis, kind="stable")
    levels, texts = (pa.array(column).take(kind[order]) for column in zip(*lines, strict=True))
    loggers = [f"com.example.shop.{name}" for name in ("Orders", "Stock", "Payments")]
    numbers = labelled("", rng.integers(1, 10**7, rows))
    return pa.table(
        {
            "timestamp": pa.array(millis[order], pa.timestamp("ms")),
            "thread": labelled("http-", request[order] % 200),
            "level": levels,
            "trace_id": labelled("4bf92f3577b34d", ids[request[order]]),
            "logger": pa.array(loggers).take(step[order] % 3),
            "message": pc.binary_join_element_wise(texts, numbers, ""),
        }
    )


def application_log(rng: Rng, rows: int) -> pa.Table:
    """Events as a text log has them, with each stack trace at the end of its message."""
    events = log_events(rng, rows)
    trace = pc.binary_join_element_wise("\njava.io.IOException\n\t", events["stack_trace"], "")
    message = pc.binary_join_element_wise(events["message"], trace.fill_null(""), "")
    named = {name: events[name] for name in ("level", "logger", "thread", "trace_id")}
    at = events["timestamp"].cast(pa.timestamp("ms"))
    return pa.table({"timestamp": at, **named, "message": message})


def application_lines(events: pa.RecordBatch) -> pa.RecordBatch:
    return events.select(["timestamp", "thread", "trace_id", "level", "logger", "message"])


def access_log(rng: Rng, rows: int) -> pa.Table:
    served, nothing = requests(rng, rows), pa.nulls(rows, pa.string())
    path = pc.binary_join_element_wise("/", served["page"], "")
    sites = [f"https://{word}.example.com/" for word in words(rng, 300)]
    agents = [f"Mozilla/5.0 (X11; Linux x86_64) {word}/1{len(word)}.0" for word in words(rng, 60)]
    return pa.table(
        {
            "timestamp": served["at"].cast(pa.timestamp("s", "UTC")),
            **dict.fromkeys(("level", "logger", "thread", "trace_id"), nothing),
            "message": pc.binary_join_element_wise(served["method"], path, "HTTP/1.1", " "),
            "client": labelled("10.2.0.", rng.integers(0, 256, rows)),
            "ident": nothing,
            "user": sparse(rng, pick(rng, words(rng, 500), rows), 0.8),
            "method": served["method"],
            "path": path,
            "protocol": pa.repeat("HTTP/1.1", rows),
            "status": served["status"],
            "bytes": served["size"],
            "referer": sparse(rng, pick(rng, sites, rows), 0.4),
            "user_agent": pick(rng, agents, rows),
            "extra": nothing,
        }
    )


def access_lines(log: pa.RecordBatch) -> pa.RecordBatch:
    at = pc.strftime(log["timestamp"].cast(pa.timestamp("s")), "%d/%b/%Y:%H:%M:%S +0000")
    rest = [log[name] for name in ("message", "status", "bytes", "referer", "user_agent")]
    fields = [log["client"], log["user"], at, *rest]
    spelled = [values.cast(pa.string()).fill_null("-") for values in fields]
    return pa.record_batch(spelled, [str(place) for place in range(len(fields))])
