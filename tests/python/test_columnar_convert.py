"""What Parquet and ORC have in common when they are made from text."""

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from pyarrow import orc

import cleave
from columnar_tables import differing, shapes

READERS = {"parquet": pq.read_table, "orc": orc.read_table}


@pytest.fixture(params=READERS)
def out(request, tmp_path):
    return tmp_path / f"out.{request.param}"


def read(path):
    return READERS[path.suffix[1:]](path)


def test_every_instruction_set_writes_the_same_bytes(cli, tmp_path, out):
    names = ["falling", "each_width", "few", "price", "day", "identifier", "prose", "sorted_text"]
    table = shapes().select(names)
    pyarrow.csv.write_csv(table, tmp_path / "in.csv")
    files = []
    for target in ["reference", "sse2", "sse4", "avx2", "avx512", "neon"]:
        done = cli("convert", "in.csv", "-o", out, status=None, env={"CLEAVE_SIMD": target})
        assert done.returncode in (0, 2), done.stderr  # 2: this CPU lacks it.
        if done.returncode == 0:
            files.append(out.read_bytes())
    assert len(files) > 1 and len(set(files)) == 1
    assert differing(read(out), table) == []


def test_a_late_wider_type_leaves_nothing_of_the_first_try(put, out):
    values = [str(number) for number in range(600_000)]
    values[550_123] = "none"
    cleave.convert(put("in.csv", "n\n" + "\n".join(values)), out, memory="100MB")
    assert read(out)["n"].to_pylist() == values


def test_provenance_is_plain_text_and_made_up_names_leave_no_mark(put, out):
    paths = [put("a.csv", "1,2\n3,4\n"), put("b.csv", "5,6\n")]
    cleave.convert(paths, out, provenance=True, header_rows=0)
    table = read(out)
    assert table["_source_file"].type == pa.string()
    assert table["_source_file"].to_pylist() == [str(paths[at]) for at in (0, 0, 1)]
    assert not table.schema.metadata
