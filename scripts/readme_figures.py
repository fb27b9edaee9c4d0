"""Draws docs/speed.svg and rewrites the README's figures, both from the tables of docs/performance.md.

Usage: python3 scripts/readme_figures.py [FOLDER]     to write the two files there instead
"""

import re
import sys
from html import escape
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
MARK = "<!-- scripts/readme_figures.py -->"

WIDTH, NAMES_END, LONGEST_BAR = 760, 215, 465
FIRST_BAR, BAR_HEIGHT, BAR_PITCH = 72, 18, 26

# The chart has a background of its own, so it stays readable on a page whose theme is not the system's.
STYLE = """
text { font: 14px system-ui, "Segoe UI", Helvetica, Arial, sans-serif; fill: #1f2328 }
text.title { font-size: 16px; font-weight: 600 }
text.note { font-size: 13px; fill: #59636e }
text.ours { font-weight: 600 }
rect.card { fill: #ffffff; stroke: #d1d9e0 }
rect.ours { fill: #0969da }
rect.peer { fill: #9ea7b3 }
@media (prefers-color-scheme: dark) {
  text { fill: #f0f6fc }
  text.note { fill: #9198a1 }
  rect.card { fill: #0d1117; stroke: #3d444d }
  rect.ours { fill: #4493f8 }
  rect.peer { fill: #656c76 }
}
"""

Table = list[dict[str, str]]


class Bar(NamedTuple):
    name: str
    rate: int


def first_table(page: str, heading: str) -> Table:
    """The rows of the first table under a heading, each by the titles of its columns."""
    found = re.search(rf"^## {heading}\n(?:[^#|\n].*\n|\n)*((?:\|.*\n)+)", page, re.MULTILINE)
    if not found:
        sys.exit(f'docs/performance.md has no table under "{heading}"')
    titles, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in found[1].splitlines())
    return [dict(zip(titles, row, strict=True)) for row in rows]


def short_name(contender: str) -> str:
    """Without emphasis or versions: "DALI 2.4.0, CPU operators" is "DALI, CPU operators"."""
    return re.sub(r" \d+(\.\d+)+", "", contender.strip("*")).removesuffix(", torchvision")


def loader_bars(page: str) -> list[Bar]:
    rows = [row for row in first_table(page, "Training recipe") if row[""] != "Baseline"]
    bars = [Bar(short_name(row[""]), int(row["One core"].split()[0].replace(",", ""))) for row in rows]
    return sorted(bars, key=lambda bar: -bar.rate)


def draw_bar(bar: Bar, top: int, fastest: int) -> list[str]:
    kind = "ours" if bar.name.startswith("Headrace") else "peer"
    left, length, baseline = NAMES_END + 10, round(LONGEST_BAR * bar.rate / fastest), top + 14
    return [
        f'<text class="{kind}" x="{NAMES_END}" y="{baseline}" text-anchor="end">{escape(bar.name)}</text>',
        f'<rect class="{kind}" x="{left}" y="{top}" width="{length}" height="{BAR_HEIGHT}" rx="2"/>',
        f'<text class="{kind}" x="{left + length + 8}" y="{baseline}">{bar.rate:,}</text>',
    ]


def chart(bars: list[Bar]) -> str:
    height = FIRST_BAR + BAR_PITCH * len(bars) + 10
    title = "Images a second on one CPU core"
    note = "ImageNet photos: shuffle, decode, random resized crop to 224, flip, normalise, batch"
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
        f'viewBox="0 0 {WIDTH} {height}" role="img">',
        f"<title>{title}</title>",
        f"<style>{STYLE}</style>",
        f'<rect class="card" x="0.5" y="0.5" width="{WIDTH - 1}" height="{height - 1}" rx="6"/>',
        f'<text class="title" x="20" y="31">{title}</text>',
        f'<text class="note" x="20" y="52">{note}</text>',
    ]
    for place, bar in enumerate(bars):
        lines += draw_bar(bar, FIRST_BAR + BAR_PITCH * place, bars[0].rate)
    return "\n".join([*lines, "</svg>", ""])


def span(ratios: list[float]) -> str:
    least, greatest = f"{min(ratios):.1f}", f"{max(ratios):.1f}"
    return least if least == greatest else f"{least} to {greatest}"


def headlines(page: str) -> str:
    rates = dict(loader_bars(page))
    peers = [rate for name, rate in rates.items() if not name.startswith("Headrace")]

    def over_peers(name: str) -> str:
        return span([rates[name] / rate for rate in peers])

    def ratios(heading: str) -> str:
        return span([float(row["Ratio"]) for row in first_table(page, heading)])

    return f"""
| Work | Against | Times as fast |
|---|---|---|
| Loading photos from records | The other loaders in the chart | {over_peers("Headrace, from records")} |
| Loading photos from a folder | The same | {over_peers("Headrace, from a folder")} |
| Training LeNet-5, ResNet-18 and a small GPT on a CPU | PyTorch | {ratios("Training")} |
| Running a trained ResNet-18 on a CPU, in float32 | ONNX Runtime | {ratios("Inference")} |
"""


def main() -> None:
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT
    page = (ROOT / "docs/performance.md").read_text()
    before, _, after = (ROOT / "README.md").read_text().split(MARK)
    (folder / "docs").mkdir(exist_ok=True)
    (folder / "docs/speed.svg").write_text(chart(loader_bars(page)))
    (folder / "README.md").write_text(MARK.join([before, headlines(page) + "\n", after]))


if __name__ == "__main__":
    main()
