"""The figures of one case at one number of cores."""

import statistics
from dataclasses import dataclass, field

from bench.cases import Case
from bench.contenders import Round


@dataclass
class Result:
    case: Case
    cores: int
    rounds: dict[str, list[Round]] = field(default_factory=dict)  # by contender; none of one that failed
    failures: dict[str, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return f"{self.case.name}, {self.cores} {'core' if self.cores == 1 else 'cores'}"

    def rates(self, contender: str) -> list[float]:
        return [each["samples_per_second"] for each in self.rounds[contender]]

    def median(self, contender: str) -> float:
        return statistics.median(self.rates(contender))

    def ratio(self, ours: str, rival: str) -> float | None:
        if ours not in self.rounds or rival not in self.rounds:
            return None
        return self.median(ours) / self.median(rival)

    def peak_megabytes(self, contender: str) -> float | None:
        rounds = self.rounds.get(contender, [])
        return max(
            (each["peak_rss_bytes"] / 1e6 for each in rounds if "peak_rss_bytes" in each), default=None
        )

    def index_share(self) -> float | None:
        """None also if no index was written, which must not pass for a small one."""
        if "convert" not in self.rounds:
            return None
        last = self.rounds["convert"][-1]
        return float(last["index_bytes"] / last["jpeg_bytes"]) if last["index_bytes"] else None
