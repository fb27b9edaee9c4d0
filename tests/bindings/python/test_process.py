"""The GIL, signals, forks and exits. A hang runs into the time limit of `script`."""

import gc
import os
import threading
import time
import weakref

import pytest
from binding import hr, script

# Row 2 waits until `release` is set; `stuck` says that it does.
STUCK = """
        import os, signal, threading
        stuck, release = threading.Event(), threading.Event()
        def wait_at_two(index):
            if index == 2:
                stuck.set()
                release.wait()
            return index
        rows = hr.range(4).map("index", hr.Function(wait_at_two, outputs={"index": "int64"})).prefetch(1)
        def send_when_stuck(number):
            threading.Thread(target=lambda: (stuck.wait(), os.kill(os.getpid(), number)), daemon=True).start()
"""


def test_ctrl_c_ends_a_wait_and_the_loop_can_go_on():
    code = """
        loop = iter(rows)
        seen = [next(loop), next(loop)]
        try:
            threading.Timer(0.1, send_when_stuck, [signal.SIGINT]).start()
            next(loop)
        except KeyboardInterrupt:
            print(rows.state_dict()["taken"])
        release.set()
        print([int(row["index"]) for row in [*seen, *loop]])
    """
    assert script(STUCK + code).stdout == "2\n[0, 1, 2, 3]\n"


@pytest.mark.parametrize("action", ["list(loop)", "loader.seek(1)"])
def test_ctrl_c_ends_a_program_whose_function_is_stuck(action):
    code = f"""
        loader = rows.loader()
        loop = iter(loader)
        next(loop), next(loop), stuck.wait()
        threading.Timer(0.1, send_when_stuck, [signal.SIGINT]).start()
        {action}
    """
    assert script(STUCK + code, status=-2).stderr.endswith("KeyboardInterrupt\n")


def test_ctrl_c_ends_work_that_is_all_in_c(tmp_path):
    code = """
        import os, signal, sys, threading
        nothing = hr.range(10**15).filter("index", value=-1)
        for job in lambda: list(nothing), nothing.count, lambda: nothing.convert(sys.argv[1]):
            threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
            try:
                job()
            except KeyboardInterrupt:
                print("interrupted")
    """
    assert script(code, tmp_path / "out.mindrecord").stdout == "interrupted\n" * 3
    assert not list(tmp_path.iterdir())


def test_a_signal_handler_can_save_the_state_during_a_wait():
    code = """
        loop = iter(rows)
        next(loop), next(loop)
        signal.signal(signal.SIGTERM, lambda *_: (print(rows.state_dict()["taken"]), release.set()))
        threading.Timer(0.1, send_when_stuck, [signal.SIGTERM]).start()
        print(len(list(loop)))
    """
    assert script(STUCK + code).stdout == "2\n2\n"


def test_exit_with_loaders_at_work_is_quiet():
    code = """
        import threading, time
        endless = hr.range(1000).repeat()
        slow = endless.map("index", lambda index: (time.sleep(0.001), index)[1])
        loops = [iter(rows.loader()) for rows in (endless, slow)]
        kept = [next(loop) for loop in loops]
        for rows in endless, slow:
            threading.Thread(target=lambda rows: all(rows), args=[rows], daemon=True).start()
        time.sleep(0.05)
    """
    assert script(code).stderr == ""


def test_a_child_begins_its_own_epoch_and_the_parent_goes_on():
    code = """
        import os, sys, time
        rows = hr.range(300).shuffle().map("index", lambda index: (time.sleep(0.0001), index)[1]).batch(10)
        expected = rows.loader()
        epochs = [[batch["index"].tolist() for batch in expected] for _ in range(2)]
        loop = iter(rows)
        first = next(loop)
        if os.fork() == 0:
            try:
                next(loop)
            except RuntimeError as error:
                print(error)
            assert first["index"].tolist() == epochs[0][0]
            del first, loop
            assert [batch["index"].tolist() for batch in rows] == epochs[1]
            sys.exit(0)
        assert os.wait()[1] == 0
        assert [batch["index"].tolist() for batch in loop] == epochs[0][1:]
    """
    assert "before a fork" in script(code).stdout


def test_another_thread_runs_during_a_wait_and_can_close_the_loader():
    loader = hr.range(10**15).filter("index", value=-1).loader()
    loop = iter(loader)

    def close_once_busy():
        while True:
            try:
                loader.state_dict()
                time.sleep(0.01)
            except RuntimeError:
                return loader.close()

    len(loader.columns)
    threading.Timer(0.05, close_once_busy).start()
    with pytest.raises(hr.CancelledError):
        next(loop)


def test_workers_end_with_their_loader_even_in_a_cycle():
    class Owner:
        def __init__(self):
            self.rows = hr.range(10**6).map("index", self.prepare).loader(threads=3)
            self.loop = iter(self.rows)
            next(self.loop)

        def prepare(self, index):
            return index

    def tasks():
        return set(os.listdir("/proc/self/task"))

    before = tasks()
    owner = weakref.ref(Owner())
    assert len(tasks() - before) >= 3
    for _ in range(6000):
        gc.collect()
        if owner() is None and not tasks() - before:
            break
        time.sleep(0.01)
    assert (owner(), tasks() - before) == (None, set())


def test_importing_loads_no_framework():
    code = "import sys; print({'torch', 'jax', 'pyarrow', 'PIL', 'headrace.mindspore'} & set(sys.modules))"
    assert script(code).stdout == "set()\n"
