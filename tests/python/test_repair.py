"""Bad records, and the repairs that can be asked for."""

import json

import pytest

import cleave


@pytest.fixture
def load(tmp_path):
    """Returns the rows, and the lines of the rejected and of the repaired records."""

    def read(text, **options):
        logs = {name: tmp_path / f"{name}.jsonl" for name in ("rejects", "repairs")}
        table = cleave.read(text.encode(), delimiter="|", header_rows=1, **logs, **options)
        lines = [
            [json.loads(line)["line"] for line in path.read_text().splitlines()]
            for path in logs.values()
        ]
        return [tuple(row.values()) for row in table.to_pylist()], *lines

    return read


def test_absorbing_keeps_the_text_as_it_stands(load):
    text = 'a|b|c\n1|"x"|y|2\n3|"p|q"|4\n5|||6\n7|8\n'
    rows = [(1, '"x"|y', 2), (3, "p|q", 4), (5, "|", 6)]
    assert load(text, absorb="b") == (rows, [5], [2, 4])


def test_auto_needs_no_regular_record(load):
    rows = [("x|y", 1, "p"), ("z|w|v", 2, "q")]
    assert load("a|b|c\nx|y|1|p\nz|w|v|2|q\n", absorb="auto") == (rows, [], [2, 3])
    assert load("a|b|c\nx|y|1|p|q\n", absorb="auto", schema="b:int")[0] == [("x|y", 1, "p|q")]


def test_auto_handles_a_record_of_many_pieces(load):
    pieces = "|".join(["w"] * 50_000)
    rows, rejected, _ = load(f"a|b|c\nx|1|y\n{pieces}|2|{pieces}\n", absorb="auto")
    assert (rows[1], rejected) == ((pieces, 2, pieces), [])


@pytest.mark.parametrize(
    ("text", "rows", "rejected"),
    [
        ("a|b|c\n1|x\n\ny|2\n3|z|4\n", [(1, "x\n\ny", 2), (3, "z", 4)], []),
        ("a|b\n1|x\ny\n\nz\n\n2|w\n", [(1, "x\ny\n\nz"), (2, "w")], []),
        ("a|b\nw|1\nx\ny|2\n", [("w", 1), ("x\ny", 2)], []),
        ("a|b\nv|w\nx\ny|z\n", [("v", "w"), ("y", "z")], [3]),
        ("a|b|c\n3|z|4\n1|x\n2|y\n", [(3, "z", 4)], [3, 4]),
        ("a|b|c\n1|x\n3|z|4\n", [(3, "z", 4)], [2]),
    ],
)
def test_rejoining_goes_only_where_the_types_point(load, text, rows, rejected):
    assert load(text, rejoin=True)[:2] == (rows, rejected)


def test_padding_fills_the_last_columns(load):
    assert load("a|b|c\n1\n2|x|3\n4|y|5|6\n", pad=True) == (
        [(1, None, None), (2, "x", 3)],
        [4],
        [2],
    )


@pytest.mark.parametrize("later", ["y", '"y"', 'y"'])
def test_a_broken_quote_costs_one_record(load, later):
    rows, rejected, _ = load(f'a|b|c\n1|2|"x\n3|w|4\n5|{later}|6\n')
    assert ([row[0] for row in rows], rejected) == ([3, 5], [2])


def test_a_record_past_the_size_limit_is_refused(load):
    assert load("a|b\n1|x\n2|" + "y" * 2000 + "\n3|z\n", max_record_size=1000)[1] == [3]
    with pytest.raises(cleave.DataError, match="line 3.*longer than"):
        load("a|b\n1|x\n2|" + "y" * 3_000_000, max_record_size=1000)


def test_a_costly_pattern_still_matches_or_rejects():
    line = "|".join("abcdefghijklmnopqrstuvwxyz")
    table = cleave.read(line.encode(), regex=r"\|".join(["(.*)"] * 26))
    assert "|".join(table.to_pylist()[0].values()) == line
    with pytest.raises(cleave.DataError, match="backtracking"):
        cleave.read(b"a" * 5000 + b"cb\n", regex=r"(?=a)((?:a+)+)b")
