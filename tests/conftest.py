"""With HEADRACE_ONE_CASE_IN=N, a test with several cases runs its first and then every Nth."""

import collections
import os


def pytest_collection_modifyitems(config, items):
    step = int(os.environ.get("HEADRACE_ONE_CASE_IN", "1"))
    seen = collections.Counter()
    kept, dropped = [], []
    for item in items:
        test = item.nodeid.partition("[")[0]
        (dropped if seen[test] % step else kept).append(item)
        seen[test] += 1
    config.hook.pytest_deselected(items=dropped)
    items[:] = kept
