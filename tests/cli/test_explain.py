"""`headrace explain`, on what does not depend on the machine's speed."""

import json
import resource
import signal
import subprocess
from collections import defaultdict
from decimal import Decimal

import pytest
from command import BUILD, failure, lines, pipeline, run, transforms
from samples import TRAINING_RECIPE, encode, picture_folder, scene, write_files

BRIEFLY = ("--seconds", 0.3)
NUMBERS = {"op": "range", "count": 1000}
FUSED = "image: decode + random_resized_crop + random_horizontal_flip + normalize + hwc_to_chw"


def explain(path, *flags, **options):
    (report,) = lines("explain", path, "--json", *BRIEFLY, *flags, **options)
    return report


def steps(report):
    return {step["name"]: step for step in report["steps"]}


def changes(report):
    return {advice["change"] for advice in report["verdict"]["advice"]}


def batch(size):
    return {"op": "batch", "size": size}


@pytest.fixture
def photos(tmp_path):
    files = {f"all/{i}.jpg": encode(scene(300, 400, i), "JPEG", quality=95) for i in range(4)}
    return write_files(tmp_path / "photos", files)


def recipe(tmp_path, source):
    project = {"op": "project", "columns": ["image", "label"]}
    return pipeline(tmp_path / "p.json", source, project, TRAINING_RECIPE, batch(2))


def test_the_plan_is_shown_after_reordering(tmp_path):
    keep = {"op": "filter", "column": "index", "operator": "<", "value": 500}
    cast = transforms({"op": "type_cast", "dtype": "float32"}, {"op": "rescale", "scale": 2}, column="index")
    report = explain(pipeline(tmp_path / "p.json", NUMBERS, keep, {"op": "shuffle"}, cast, batch(10)))
    order = report["plan"]["order"]
    assert [(node["op"], node["access"], node["count"], node["inputs"]) for node in order] == [
        ("range", "indexed", 1000, []),
        ("shuffle", "indexed", 1000, [0]),
        ("filter", "stream", "unknown", [1]),
        ("batch", "stream", "unknown", [2]),
    ]
    assert order[2]["decides_by"] == ["read range"]
    made_by = ["read range", "index: type_cast", "index: rescale"]
    assert report["plan"]["columns"] == [{"name": "index", "steps": made_by}]
    assert {*made_by, "decide filter"} <= steps(report).keys()


def test_the_inputs_of_a_join_are_told_apart(tmp_path):
    inputs = [{"source": {"op": "range", "count": count}} for count in (3, 5)]
    path = pipeline(tmp_path / "p.json", {"op": "concat", "inputs": inputs})
    first, second, join = explain(path)["plan"]["order"]
    assert (first["step"], first["parameters"]) == ("read range", {"count": 3})
    assert (second["step"], second["parameters"]) == ("read range #2", {"count": 5})
    assert join["inputs"] == [0, 1]
    assert "concat of 1, 2: indexed, length 8" in run("explain", path, *BRIEFLY).stdout


def test_a_folder_is_fused_and_should_be_converted(tmp_path, photos):
    report = explain(recipe(tmp_path, photos), "--threads", 1)
    source = report["plan"]["order"][0]
    assert (source["seek_index"], source["unread_columns"]) == ("none", ["file_name"])
    assert steps(report)[FUSED]["fused"]
    assert (report["verdict"]["limit"], report["verdict"]["step"]) == ("stage", FUSED)
    assert "convert" in changes(report)


def test_the_use_of_the_seek_index_is_reported(tmp_path, photos):
    records = tmp_path / "photos.mindrecord"
    run("convert", photos, records)
    path = recipe(tmp_path, records)

    def use(*flags):
        report = explain(path, "--threads", 1, *flags)
        return report["plan"]["order"][0]["seek_index"], "seek_index" in changes(report)

    assert use() == ("used", False)
    assert use("--no-seek-index") == ("off", True)
    (tmp_path / "photos.mindrecord.seek").unlink()
    assert use() == ("missing", True)


def test_a_decoder_s_reads_are_its_source_s(tmp_path, photos):
    run("convert", photos, tmp_path / "photos.mindrecord")
    only_pictures = {"op": "project", "columns": ["image"]}
    path = pipeline(tmp_path / "p.json", tmp_path / "photos.mindrecord", only_pictures, TRAINING_RECIPE)
    found = steps(explain(path))
    assert found["read mindrecord"]["calls"] >= found[FUSED]["calls"] > 0


def test_a_cache_is_advised_only_if_it_fits(tmp_path):
    pictures = picture_folder(tmp_path / "pictures", [scene(400, 400, i) for i in range(4)])
    path = pipeline(tmp_path / "p.json", pictures, transforms("decode"))
    assert "cache" in changes(explain(path, "--threads", 1))
    assert "cache" not in changes(explain(path, "--threads", 1, "--memory", 2))


def test_an_imitated_consumer_is_named(tmp_path):
    path = pipeline(tmp_path / "p.json", NUMBERS, batch(10))
    (report,) = lines("explain", path, "--json", "--seconds", 1, "--consumer-ms", 50, "--shard", "1/2")
    assert report["verdict"]["limit"] == "consumer"
    assert report["samples"] == 5 * report["outputs"]
    assert report["outputs"] <= 21


def test_an_endless_pipeline_is_stopped_by_time_even_if_it_gives_nothing(tmp_path):
    forever = {"op": "repeat", "count": -1}
    report = explain(pipeline(tmp_path / "p.json", NUMBERS, forever))
    assert report["plan"]["order"][-1]["count"] == "endless"
    none = {"op": "filter", "column": "index", "value": -1}
    report = explain(pipeline(tmp_path / "p.json", {"op": "range", "count": 10**15}, none))
    assert (report["outputs"], report["verdict"]["limit"]) == (0, "unknown")
    assert steps(report)["decide filter"]["calls"] > 0


def test_an_empty_pipeline_ends_at_once(tmp_path):
    path = pipeline(tmp_path / "p.json", NUMBERS, {"op": "take", "count": 0})
    assert "nothing can be judged" in run("explain", path, "--seconds", 10000).stdout


def test_a_failing_pipeline_is_explained_as_far_as_it_ran(tmp_path):
    pictures = picture_folder(tmp_path / "pictures", [scene(8, 8), scene(8, 8), b"not a picture"])
    path = pipeline(tmp_path / "p.json", pictures, transforms("decode"))
    result = run("explain", path, "--json", "--seconds", 1000, status=1)
    assert json.loads(result.stdout)["outputs"] == 2
    assert "0002.png" in result.stderr


def test_ctrl_c_still_gives_the_report(tmp_path):
    pictures = picture_folder(tmp_path / "pictures", [b"not a picture", scene(8, 8), scene(8, 8)])
    path = pipeline(tmp_path / "p.json", pictures, transforms("decode"), on_error="skip")
    command = [BUILD / "headrace", "explain", path, "--json", "--seconds", "1000", "--consumer-ms", "1e6"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert "0000.png" in process.stderr.readline()  # so it is running
        process.send_signal(signal.SIGINT)
        printed, _ = process.communicate(timeout=60)
    assert process.returncode == 130
    assert json.loads(printed)["plan"]["order"][0]["op"] == "image_folder"


def test_names_cannot_steer_the_terminal(tmp_path):
    rename = {"op": "rename", "input_columns": "index", "output_columns": "a\x1b[2Jb"}
    printed = run("explain", pipeline(tmp_path / "p.json", NUMBERS, rename), *BRIEFLY).stdout
    assert "a\\x1b[2Jb = read range" in printed


def assert_nested(spans):
    open_ends = []
    for span in sorted(spans, key=lambda span: (span["ts"], -span["dur"])):
        while open_ends and open_ends[-1] <= span["ts"]:
            open_ends.pop()
        assert span["dur"] >= 0
        assert not open_ends or span["ts"] + span["dur"] <= open_ends[-1], span
        open_ends.append(span["ts"] + span["dur"])


def test_the_trace_has_named_threads_whose_spans_nest(tmp_path, photos):
    name = 'a "b"\\\n'
    stages = [
        {"op": "rename", "input_columns": "image", "output_columns": name},
        transforms("decode", column=name),
        {"op": "filter", "column": name, "length": True, "operator": ">", "value": 0},
    ]
    trace = tmp_path / "trace.json"
    path = pipeline(tmp_path / "p.json", photos, *stages)
    run("explain", path, "--seconds", 1, "--threads", 2, "--trace", trace)
    events = json.loads(trace.read_text(), parse_float=Decimal)["traceEvents"]
    threads = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
    spans = defaultdict(list)
    for event in events:
        if event["ph"] == "X":
            spans[threads[event["tid"]]].append(event)
    for of_thread in spans.values():
        assert_nested(of_thread)
    assert {span["name"] for span in spans.pop("consumer")} == {"wait for data"}
    assert spans.keys() <= {"worker 1", "worker 2"}
    names = {span["name"] for of_thread in spans.values() for span in of_thread}
    assert {"run", "deal", "probe", f"{name}: decode"} <= names
    assert {tuple(event["args"]) for event in events if event["ph"] == "C"} == {("ready",)}


def test_a_trace_that_does_not_fit_leaves_the_old_one(tmp_path):
    path, trace = pipeline(tmp_path / "p.json", NUMBERS), tmp_path / "trace.json"
    trace.write_text("old")
    result = subprocess.run(
        [BUILD / "headrace", "explain", path, "--seconds", "0.1", "--trace", trace],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50)),
    )
    assert result.returncode == 1 and f"{trace}: cannot write: File too large" in result.stderr
    assert trace.read_text() == "old"
    assert sorted(tmp_path.iterdir()) == [path, trace]


def test_a_trace_is_written_through_a_link(tmp_path):
    link = tmp_path / "link"
    link.symlink_to("trace.json")
    run("explain", pipeline(tmp_path / "p.json", NUMBERS), "--seconds", 0.1, "--trace", link)
    assert link.is_symlink() and json.loads((tmp_path / "trace.json").read_text())["traceEvents"]


def test_a_trace_that_cannot_be_written_is_an_error(tmp_path):
    path = pipeline(tmp_path / "p.json", NUMBERS)
    assert "absent/t.json" in failure("explain", path, *BRIEFLY, "--trace", tmp_path / "absent/t.json")
