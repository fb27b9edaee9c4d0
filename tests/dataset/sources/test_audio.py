"""audio_folder, speech_commands and lj_speech."""

import numpy as np
import pytest
from command import failure, lines, pipeline, run
from samples import digest, encode, noise, write_files
from sounds import wav

PNG = encode(noise(2, 2, 3))


def samples_of(name):
    return np.int16([list(name.encode())])


def waveform_of(name):
    return digest(np.float32(samples_of(name) / 32768))


def recordings(folder, *names):
    return write_files(folder, {name: wav(samples_of(name), 22050) for name in names})


def assert_converts(folder, tmp_path):
    run("convert", folder, tmp_path / "out.mindrecord")
    assert lines("cat", tmp_path / "out.mindrecord") == lines("cat", folder)
    run("verify", tmp_path / "out.mindrecord")


def test_class_folders_with_odd_names_links_and_covers(tmp_path):
    names = ["dog/A.WAV", "dog/b.flac", "dog/deep/c.Wav", "猫/é.wav"]
    folder = write_files(recordings(tmp_path / "set", *names), {"dog/cover.png": PNG, "dog/._b.wav": b"x"})
    (folder / "link").symlink_to("猫")
    want = [("dog/A.WAV", 0), ("dog/b.flac", 0), ("dog/deep/c.Wav", 0), ("link/é.wav", 1), ("猫/é.wav", 2)]
    assert lines("cat", folder) == [
        {"audio": digest((folder / name).read_bytes()), "label": label, "file_name": name}
        for name, label in want
    ]
    assert "passed over 2 stray files" in run("cat", folder).stderr
    assert lines("inspect", folder, "--json")[0]["classes"] == ["dog", "link", "猫"]
    assert_converts(folder, tmp_path)


def test_splits_classes_and_extensions(tmp_path):
    folder = recordings(tmp_path / "set", "train/a/1.wav", "train/b/2.wav", "train/b/3.raw", "val/b/4.wav")
    assert [(row["file_name"], row["label"]) for row in lines("cat", folder, "--usage", "test")] == [
        ("b/4.wav", 1)
    ]
    source = {"op": "audio_folder", "path": str(folder), "classes": ["b", "a"], "extensions": ".raw"}
    rows = lines("cat", pipeline(tmp_path / "p.json", source))
    assert [(row["file_name"], row["label"]) for row in rows] == [("b/3.raw", 0)]


def test_a_folder_without_classes_has_no_label(tmp_path):
    folder = write_files(recordings(tmp_path / "set", "b.wav", "a.WAV"), {"docs/README": b"x"})
    assert lines("cat", folder) == [
        {"audio": digest((folder / name).read_bytes()), "file_name": name} for name in ("a.WAV", "b.wav")
    ]
    assert "passed over 1 of its entries, such as docs" in run("cat", folder).stderr
    assert_converts(folder, tmp_path)


def test_pictures_with_a_stray_sound_stay_pictures(tmp_path):
    folder = write_files(recordings(tmp_path / "set", "a/0.wav"), {"a/1.png": PNG, "b/2.png": PNG})
    assert [list(row) for row in lines("cat", folder)] == [["image", "label", "file_name"]] * 2
    (folder / "a/0.wav").unlink()
    source = {"op": "audio_folder", "path": str(folder)}
    assert "found no sound files" in failure("cat", pipeline(tmp_path / "p.json", source))


def test_verify_finds_a_cut_off_file(tmp_path):
    write_files(recordings(tmp_path, "a/1.wav"), {"a/2.wav": wav(samples_of("abcd"))[:-2]})
    result = run("verify", tmp_path, status=1)
    assert "a/2.wav: row 1: the file is cut off" in result.stdout + result.stderr


COMMANDS = ["no/0a_nohash_0.wav", "no/0a_nohash_12.WAV", "yes/b_c_nohash_1.wav", "yes/d_nohash_3.wav"]


@pytest.fixture
def commands(tmp_path):
    lists = {
        "validation_list.txt": b"\xef\xbb\xbfno\\0a_nohash_12.WAV\r\n",
        "testing_list.txt": b"\n./yes/d_nohash_3.wav \nup/e_nohash_0.wav",
    }
    return write_files(recordings(tmp_path / "set", *COMMANDS, "_background_noise_/pink.wav"), lists)


@pytest.mark.parametrize(
    ("usage", "rows"), [("train", [0, 2]), ("valid", [1]), ("test", [3]), ("all", range(4))]
)
def test_speech_commands_splits(commands, usage, rows):
    fields = [("no", "0a", 0), ("no", "0a", 12), ("yes", "b_c", 1), ("yes", "d", 3)]
    assert [tuple(row.values()) for row in lines("cat", commands, "--usage", usage)] == [
        (waveform_of(COMMANDS[row]), 22050, *fields[row]) for row in rows
    ]


def test_speech_commands_converts_and_names_what_is_wrong(commands, tmp_path):
    result = run("cat", commands)
    assert "testing_list.txt: 1 of the files that it lists are not there" in result.stderr
    assert "1 of the files that it lists are not there" in run("cat", commands, "--usage", "all").stderr
    assert list(lines("cat", commands)[0]) == [
        "waveform",
        "sample_rate",
        "label",
        "speaker_id",
        "utterance_number",
    ]
    assert_converts(commands, tmp_path)
    recordings(commands, "no/copy.wav")
    assert "no/copy.wav: row 1: the name is not of the form" in failure("cat", commands)
    assert len(lines("cat", pipeline(tmp_path / "p.json", commands, on_error="skip"))) == 2


METADATA = 'LJ2|"In 1455, Müller|"In fourteen fifty-five, Müller\n\nLJ1.wav | Two fields\n||\nLJ3|a||\n'


def lj_folder(folder, metadata):
    return write_files(
        recordings(folder, "wavs/LJ1.wav", "wavs/LJ2.wav", "wavs/LJ3.WAV"), {"metadata.csv": metadata}
    )


@pytest.mark.parametrize(("encoding", "ending"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r")])
def test_lj_speech(tmp_path, encoding, ending):
    folder = lj_folder(tmp_path / "set", METADATA.replace("\n", ending).encode(encoding))
    want = [
        ("LJ2.wav", '"In 1455, Müller', '"In fourteen fifty-five, Müller'),
        ("LJ1.wav", "Two fields", "Two fields"),
        ("LJ3.WAV", "a", ""),
    ]
    assert lines("cat", folder) == [
        {
            "waveform": waveform_of(f"wavs/{name}"),
            "sample_rate": 22050,
            "transcription": a,
            "normalized_transcript": b,
        }
        for name, a, b in want
    ]
    assert_converts(folder, tmp_path)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (b"LJ2,text", "metadata.csv: row 1: expected ID|TEXT or"),
        (b"LJ2|a|b|c", "there are 3 bars"),
        (b"LJ2|M\xfcller", "metadata.csv: row 1: the text is not UTF-8"),
        (b'LJ2|"He said ""no"""', "the line is quoted as in CSV"),
        (b"LJ9|text", "wavs/LJ9.wav: No such file"),
        (b"cut|text", "wavs/cut.wav: row 1: the file is cut off"),
    ],
)
def test_a_bad_line_of_lj_speech_is_one_bad_row(tmp_path, line, words):
    folder = lj_folder(tmp_path / "set", b"LJ1|first\n" + line + b"\nLJ3|last")
    write_files(folder, {"wavs/cut.wav": wav(samples_of("abcd"))[:-1]})
    assert words in failure("cat", folder)
    rows = lines("cat", pipeline(tmp_path / "p.json", folder, on_error="skip"))
    assert [row["transcription"] for row in rows] == ["first", "last"]
