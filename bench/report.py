"""The results as a Markdown table and as a chart."""

import statistics
from html import escape
from typing import Any

type Row = dict[str, Any]

ROW_HEIGHT = 18
LABEL_WIDTH = 210
BAR_WIDTH = 420


def rival(row: Row) -> str | None:
    """The fastest peer that gave the right answer."""
    times = {tool: t["seconds"] for tool, t in row["tools"].items() if t["seconds"]}
    return min(times.keys() - {"cleave"}, key=times.__getitem__, default=None)


def speed_up(row: Row) -> float | None:
    peer, ours = rival(row), row["tools"].get("cleave", {}).get("seconds")
    return row["tools"][peer]["seconds"] / ours if peer and ours else None


def time_cell(timing: Row) -> str:
    return f"{timing['seconds'] * 1e3:.4g}" if timing["seconds"] else timing["fault"].split(":")[0]


def progress_line(row: Row) -> str:
    cells = "  ".join(f"{tool} {time_cell(timing)}" for tool, timing in row["tools"].items())
    ratio = speed_up(row)
    return f"{row['job']:40} {cells}" + (f"  => {ratio:.2f}x" if ratio else "")


def markdown_table(heading: list[str], rows: list[list[str]]) -> str:
    rule = ["---"] + ["--:"] * (len(heading) - 1)
    return "".join(f"| {' | '.join(cells)} |\n" for cells in [heading, rule, *rows])


def job_cells(row: Row, tools: list[str]) -> list[str]:
    timings, ratio = row["tools"], speed_up(row)

    def megabytes(key: str) -> str:
        sizes = (timings.get(tool, {}).get(key) for tool in ("cleave", rival(row)))
        return " / ".join(f"{size / 1e6:.4g}" for size in sizes if size)

    serial = timings.get("cleave", {}).get("serial_share")
    return [
        row["job"],
        *(time_cell(timings[tool]) if tool in timings else "" for tool in tools),
        f"{ratio:.2f}" if ratio else "",
        megabytes("output_bytes"),
        megabytes("peak_bytes"),
        "" if serial is None else f"{serial:.1%}",
    ]


def markdown(results: Row) -> str:
    machine, rows = results["machine"], results["jobs"]
    versions = ", ".join(f"{tool} {version}" for tool, version in results["versions"].items())
    text = (
        f"{machine['cpu']}, {machine['threads']} threads; {versions}. Inputs of about "
        f"{results['megabytes']:g} MB; Parquet and ORC with Snappy. Milliseconds, as the median of "
        f"{results['runs']} runs, or of one for a peer far behind. Sizes are in MB, for cleave "
        "and for the fastest peer.\n\n"
    )
    if rows:
        tools = list(results["versions"])
        heading = ["Job", *tools, "Speed-up", "Output", "Peak memory", "Serial share"]
        text += markdown_table(heading, [job_cells(row, tools) for row in rows]) + "\n"
    if ratios := [ratio for row in rows if (ratio := speed_up(row))]:
        text += (
            f"Geometric mean {statistics.geometric_mean(ratios):.2f}, worst {min(ratios):.2f}.\n"
        )
    if results["scaling"]:
        cells = [
            [
                f"{run['input_bytes'] / 1e6:.0f} MB, `{run['flags']}`",
                f"{run['seconds']:.3f}",
                f"{run['peak_bytes'] / 1e6:.0f}",
            ]
            for run in results["scaling"]
        ]
        text += "\n" + markdown_table(["`convert` to Parquet", "Seconds", "Peak MB"], cells)
    return text


def chart(results: Row) -> str:
    bars = [(row, ratio) for row in results["jobs"] if (ratio := speed_up(row))]
    scale = BAR_WIDTH / max([1, *(ratio for _, ratio in bars)])
    width, height = LABEL_WIDTH + BAR_WIDTH + 120, (len(bars) + 3) * ROW_HEIGHT
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        'font-family="sans-serif" font-size="12" fill="#222">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        '<text x="10" y="20" font-size="14" font-weight="bold">'
        "cleave's speed as a multiple of the fastest correct peer's (the line)</text>",
    ]
    for number, (row, ratio) in enumerate(bars):
        top, end = (number + 2) * ROW_HEIGHT, LABEL_WIDTH + ratio * scale
        parts += [
            f'<text x="{LABEL_WIDTH - 8}" y="{top + 11}" text-anchor="end">'
            f"{escape(row['job'])}</text>",
            f'<rect x="{LABEL_WIDTH}" y="{top}" width="{ratio * scale:.1f}" height="14" '
            f'fill="{"#5b9bd5" if ratio >= 1 else "#d9774b"}"/>',
            f'<text x="{max(end, LABEL_WIDTH + scale) + 6:.1f}" y="{top + 11}">'
            f"{ratio:.1f}× {rival(row)}</text>",
        ]
    line = f"M{LABEL_WIDTH + scale:.1f} {2 * ROW_HEIGHT - 4}V{height - ROW_HEIGHT}"
    return "\n".join([*parts, f'<path d="{line}" stroke="#222"/>', "</svg>\n"])
