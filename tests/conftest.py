import collections
import os
import signal


def pytest_configure():
    """`nohup` and a script's `&` ignore these. Children would inherit that, and miss a test's signal."""
    for number, usual in (signal.SIGINT, signal.default_int_handler), (signal.SIGHUP, lambda *_: None):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, usual)


def pytest_collection_modifyitems(config, items):
    """With HEADRACE_ONE_CASE_IN=N, a test with several cases runs its first and then every Nth."""
    step = int(os.environ.get("HEADRACE_ONE_CASE_IN", "1"))
    seen = collections.Counter()
    kept, dropped = [], []
    for item in items:
        test = item.nodeid.partition("[")[0]
        (dropped if seen[test] % step else kept).append(item)
        seen[test] += 1
    config.hook.pytest_deselected(items=dropped)
    items[:] = kept
