"""Running one pipeline in many ways, and comparing every result with the model's."""

import collections
import itertools
import json
import re

from pipeline_model import Model, Refused
from random_pipelines import walk

THREADS = [1, 2, 16]
CAUSE = re.compile(r"planted \d+|its length is \d+, but (?:at most|that of)|is padded to|one_hot")


def cause_in(message):
    found = CAUSE.search(message)
    assert found, f"an unexpected failure: {message}"
    return found.group()


def suits_tiny_memory(description):
    """A default shuffle buffer, and the rows of a sequential callback, must fit the budget."""
    steps = [step for step, _ in walk(description)]
    buffered = sum(step.get("buffer_size", 10000) for step in steps if step["op"] == "shuffle")
    return buffered < 5000 and not any(step.get("sequential") for step in steps)


class Comparison:
    def __init__(self, driver, description, on_error, epochs, rng, folder, seen):
        """`seen` counts what has been exercised."""
        self.driver, self.description, self.rng, self.folder, self.seen = (
            driver,
            description,
            rng,
            folder,
            seen,
        )
        self.on_error, self.epochs = on_error, epochs
        self.threads = itertools.cycle(rng.sample(THREADS, len(THREADS)))
        self.memories = [1, 1000] if suits_tiny_memory(description) else [1000]
        self.checksums = {}

    def ask(self, **request):
        usual = {
            "threads": next(self.threads),
            "memory": self.rng.choice(self.memories),
            "rank": 0,
            "world": 1,
        }
        request = usual | {"on_error": self.on_error, "epochs": self.epochs} | request
        self.last_request = request
        self.seen.update([f"{request['threads']} threads", f"{request['memory']} MB"])
        return self.driver.run(self.folder / "bad_rows", **request)

    def expect_refusal(self, refusal, **request):
        assert refusal.args[0] in self.ask(**request).get("refusal", "it was accepted")

    def run(self, model, calls, **request):
        """Makes the calls and checks them. Returns the last state, and the rows that streams dropped."""
        answer = self.ask(calls=len(calls), on_error=model.data.context.on_error, **request)
        assert "refusal" not in answer, answer["refusal"]
        for number, (call, result, checksum) in enumerate(
            itertools.zip_longest(calls, answer["results"], answer["checksums"])
        ):
            given = cause_in(result) if isinstance(result, str) else result
            assert given == call.result, f"call {number} gave {result}, but the model {call.result}"
            if number == 0 and isinstance(result, str):
                continue  # the state is still the first, which after a seek has no buffers
            known = self.checksums.setdefault((model, call.position), checksum)
            assert checksum == known, f"the state at {call.position} differs from another run's"
        state = json.loads(answer["state"])
        if calls:
            assert (state["epoch"], state["taken"]) == calls[-1].position
        if request.get("count"):
            self.check_length(model, answer["length"], request["rank"], request["world"])
        self.seen["calls"] += len(calls)
        return answer["state"], self.dropped_rows(answer["bad_rows"], calls, request.get("rank", 0))

    def check_length(self, model, length, rank, world):
        outputs = model.epochs[0].outputs
        assert length == len(outputs if model.data.batching else outputs[rank::world])

    def dropped_rows(self, lines, calls, rank):
        """The list must hold the rank's own bad rows in order. What else it holds was dropped by streams."""
        assert all(line["rank"] == rank for line in lines)
        listed = [(line["epoch"], line["action"], cause_in(line["message"])) for line in lines]
        own = [report for call in calls for report in call.reports]
        remaining = iter(listed)
        assert all(report in remaining for report in own), f"{listed} lacks some of {own}"
        self.seen.update(f"row {action}" for _, action, _ in own)
        return collections.Counter(listed) - collections.Counter(own)

    def check_dropped(self, model, dropped):
        """A stream that is not read to its end may have looked at more rows than the model."""
        expected = collections.Counter(
            (number, "skipped", cause) for number, epoch in enumerate(model.epochs) for cause in epoch.dropped
        )
        if not model.data.is_stream:
            assert not dropped
        elif not model.data.is_endless and not model.data.context.leaves_rows_unread:
            assert dropped == expected
        elif not model.is_cut_off():
            assert dropped >= expected, f"{expected - dropped} are not listed"
        self.seen["row dropped"] += expected.total()

    def accepts(self, model, world):
        try:
            model.check_world(world)
        except Refused as refusal:
            self.expect_refusal(refusal, world=world)
            self.seen["world refused"] += 1
            return False
        return True

    def check_world(self, model, world):
        """Every rank, from the start to the end. Returns what streams dropped."""
        has_length = not (model.data.is_endless or model.data.context.has_run_dry or model.epochs[0].failure)
        steps = set()
        for rank in range(world):
            calls = list(model.calls(rank, world))
            _, dropped = self.run(
                model, calls, rank=rank, world=world, count=has_length and rank == world - 1
            )
            self.check_dropped(model, dropped)
            has_failed = any(isinstance(call.result, str) for call in calls)
            steps |= set() if has_failed else {len(calls)}
            self.seen["run failed"] += has_failed
        assert len(steps) <= 1 or not model.data.batching
        self.seen[f"world {world}"] += 1
        self.seen["more ranks than outputs"] += world > len(model.epochs[0].outputs) > 0
        return dropped

    def stop_of(self, calls):
        """After how many calls to stop: anywhere, but often at an epoch's edge."""
        ends = [index for index, call in enumerate(calls) if call.result is None]
        edges = [0, 1] + [end + offset for end in ends for offset in (-1, 0, 1, 2)]
        stop = self.rng.choice(edges) if self.rng.random() < 0.4 else self.rng.randint(0, len(calls))
        return max(0, min(stop, len(calls)))

    def check_relay(self, model, worlds, legs, all_dropped):
        """Each leg goes on from the last one's state, as any rank of another world."""
        position, start, dropped = (0, 0), {}, collections.Counter()
        for leg in range(legs):
            world = self.rng.choice(worlds)
            rank = self.rng.randrange(world)
            calls = list(model.calls(rank, world, position))
            calls = calls[: self.stop_of(calls)] if leg < legs - 1 else calls
            warm_up = self.rng.choice([0, 0, 1, 9])
            state, newly_dropped = self.run(model, calls, rank=rank, world=world, warm_up=warm_up, **start)
            dropped += newly_dropped
            position = calls[-1].position if calls else position
            is_seek = self.rng.random() < 0.15
            start = {"epoch": position[0], "taken": position[1]} if is_seek else {"state": state}
            self.seen["seek" if is_seek else "resume"] += 1
            self.seen["resume with buffers"] += '"buffers"' in start.get("state", "") and leg < legs - 1
        assert dropped == all_dropped or model.is_cut_off(), "resuming changed the list of bad rows"

    def check_every_stop(self, model, worlds):
        """Resumes after every single step."""
        position, start = (0, 0), {}
        for _ in range(12):
            world = self.rng.choice(worlds)
            rank = self.rng.randrange(world)
            calls = list(itertools.islice(model.calls(rank, world, position), 1))
            if not calls or isinstance(calls[0].result, str):
                return
            state, _ = self.run(model, calls, rank=rank, world=world, **start)
            position, start = calls[0].position, {"state": state}

    def check_going_on_with_skip(self, model, skipping):
        calls = list(model.calls(0, 1))
        if calls and isinstance(calls[-1].result, str):
            state, _ = self.run(model, calls)
            self.run(skipping, list(skipping.calls(0, 1, calls[-1].position)), state=state)
            self.seen["resume after a failure"] += 1

    def check(self):
        """Returns whether the pipeline ran. Raises Unmodelled before anything is checked, or not at all."""
        try:
            model = Model(self.description, self.on_error, self.epochs)
        except Refused as refusal:
            self.expect_refusal(refusal)
            return False
        skipping = Model(self.description, "skip", self.epochs) if self.on_error == "fail" else None
        worlds = [world for world in self.rng.sample(range(2, 9), 3) if self.accepts(model, world)]
        all_dropped = self.check_world(model, 1)
        for world in worlds[:1]:
            self.check_world(model, world)
        for legs in (2, 4):
            self.check_relay(model, [1, *worlds], legs, all_dropped)
        self.check_every_stop(model, [1, *worlds])
        if skipping:
            self.check_going_on_with_skip(model, skipping)
        self.seen["with rows" if model.epochs[0].outputs else "without rows"] += 1
        self.seen["batched" if model.data.batching else "unbatched"] += 1
        self.seen["endless"] += model.is_cut_off()
        return True
