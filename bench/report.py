"""Results as Markdown."""

import statistics
from collections.abc import Iterator

from bench.cases import OURS
from bench.contenders import CONTENDERS
from bench.results import Result


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def shown(value: float | None, form: str) -> str:
    return "" if value is None else form.format(value)


def result_row(result: Result, name: str, ours: list[str]) -> list[str]:
    rates = result.rates(name)
    ratios = [None if name in OURS else result.ratio(each, name) for each in ours]
    return [
        CONTENDERS[name].title,
        f"{result.median(name):,.0f}",
        f"{min(rates):,.0f}-{max(rates):,.0f}",
        *(shown(ratio, "{:.2f}x") for ratio in ratios),
        shown(result.peak_megabytes(name), "{:.0f} MB"),
    ]


def result_section(result: Result) -> str:
    ours = [name for name in result.rounds if name in OURS]
    header = ["", "Samples/s", "Range", *(f"Our ratio, {name}" for name in ours), "Peak memory"]
    rows = [result_row(result, name, ours) for name in result.rounds]
    text = f"## {result.name}\n\n{result.case.title}\n\n{table(header, rows)}"
    if "convert" in result.rounds:
        times = [time for each in result.rounds["convert"] for time in each["wall_times"]]
        index = shown(result.index_share(), "The seek index is {:.2%} of the JPEG bytes.")
        text += (
            f"\nOne conversion takes {statistics.median(times):.2f} s. {index or 'It wrote no seek index.'}\n"
        )
    for name, cause in result.failures.items():
        text += f"\n{CONTENDERS[name].title} failed: {cause}\n"
    return text


def verdict(
    value: float | None, form: str, least: float = -float("inf"), most: float = float("inf")
) -> list[str]:
    if value is None:
        return ["", "not measured"]
    return [form.format(value), "met" if least <= value <= most else "**missed**"]


def target_rows(result: Result) -> Iterator[list[str]]:
    case = result.case
    for target in case.targets:
        wanted = f"{target.ours}: at least {target.ratio:g}x {CONTENDERS[target.rival].title}"
        ratio = result.ratio(target.ours, target.rival)
        if target.ours == "convert" and result.index_share() is None:
            ratio = None  # the target is for converting with an index
        yield [wanted, *verdict(ratio, "{:.2f}x", least=target.ratio)]
    if case.most_megabytes is not None:
        for name in ("folder", "records"):
            wanted = f"{name}: peak memory at most {case.most_megabytes:g} MB"
            yield [wanted, *verdict(result.peak_megabytes(name), "{:.0f} MB", most=case.most_megabytes)]
    if case.most_index_share is not None:
        wanted = f"seek index at most {case.most_index_share:.0%} of the JPEG bytes"
        yield [wanted, *verdict(result.index_share(), "{:.2%}", most=case.most_index_share)]


def targets_section(results: list[Result]) -> str:
    rows = [[result.name, *row] for result in results for row in target_rows(result)]
    return f"## Targets\n\n{table(['Case', 'Target', 'Measured', ''], rows)}"


def rivals_section(results: list[Result]) -> str:
    versions = {}
    for result in results:
        for name, rounds in result.rounds.items():
            if name not in OURS:
                versions[name] = rounds[0]["version"]
    rows = [[CONTENDERS[name].title, version, CONTENDERS[name].note] for name, version in versions.items()]
    return f"## Peers\n\n{table(['', 'Version', 'Note'], rows)}"
