import csv
import ctypes
import struct

import numpy as np
import pytest
from command import DATA, failure, lines, needs, pipeline, run, transforms
from sounds import chunk, clip_folder, good_clips, on_audio, processed, signal, wav

PCM = np.int16([[0, 16384, -32768, 5], [8192, 0, 32767, -5]])
BIG_ENDIAN = PCM.T.astype(">i2").tobytes()
FORM = struct.pack("<HHIIHH", 1, 2, 8000, 32000, 4, 16)


def rifx():
    form = struct.pack(">HHIIHH", *struct.unpack("<HHIIHH", FORM))
    return chunk(b"RIFX", b"WAVE" + chunk(b"fmt ", form, ">") + chunk(b"data", BIG_ENDIAN, ">"), ">")


def rf64():
    sizes = chunk(b"ds64", struct.pack("<QQQI", 88, 16, 4, 0))
    return (
        b"RF64\xff\xff\xff\xffWAVE" + sizes + chunk(b"fmt ", FORM) + b"data\xff\xff\xff\xff" + PCM.T.tobytes()
    )


def aiff():
    common = chunk(b"COMM", struct.pack(">HIHHQ", 2, 4, 16, 0x400B, 0xFA << 56), ">")
    return chunk(b"FORM", b"AIFF" + common + chunk(b"SSND", bytes(8) + BIG_ENDIAN, ">"), ">")


def sphere():
    fields = "channel_count -i 2\nsample_rate -i 8000\nsample_n_bytes -i 2\nsample_byte_format -s2 10\n"
    return f"NIST_1A\n   1024\n{fields}sample_count -i 4\nend_head\n".encode().ljust(1024) + BIG_ENDIAN


def wave64(after=b""):
    def part(name, body):
        guid = name + bytes.fromhex("f3acd3118cd100c04f8edb8a")
        return guid + struct.pack("<Q", 24 + len(body)) + body

    body = part(b"wave", b"")[:16] + part(b"fmt ", FORM) + part(b"data", PCM.T.tobytes())
    body += part(b"junk", after) if after else b""
    return b"riff" + bytes.fromhex("2e91cf11a5d628db04c10000") + struct.pack("<Q", 24 + len(body)) + body


def mp3_frame(header, size, body=b""):
    """Silent, unless it has a body."""
    return (bytes.fromhex(header) + body).ljust(size, b"\0")


def in_wav(mp3):
    """One channel at 48,000 Hz."""
    form = struct.pack("<HHIIHHHHIHHH", 0x55, 1, 48000, 4000, 1, 0, 12, 1, 2, 96, 1, 0)
    return chunk(b"RIFF", b"WAVE" + chunk(b"fmt ", form) + chunk(b"data", mp3) + chunk(b"JUNK", bytes(8)))


def encoded(path, samples, format_code):
    """One channel at 44,100 Hz, as libsndfile writes it."""
    library = ctypes.CDLL("libsndfile.so.1")
    library.sf_open.restype = ctypes.c_void_p
    info = ctypes.create_string_buffer(struct.pack("<q6i", 0, 44100, 1, format_code, 0, 0, 0))
    file = ctypes.c_void_p(library.sf_open(bytes(path), 0x20, info))
    assert library.sf_writef_float(file, samples.tobytes(), ctypes.c_int64(samples.size)) == samples.size
    library.sf_close(file)
    return path.read_bytes()


ID3 = b"ID3\4\0\0\0\0\0\x10" + bytes(16)
VORBIS, MP3 = 0x200060, 0x230082

FILES = {
    "wav": wav(PCM),
    "odd chunk": wav(PCM, before=chunk(b"bext", b"x" * 603) + chunk(b"JUNK", b"data\xff")),
    "rifx": rifx(),
    "rf64": rf64(),
    "aiff": aiff(),
    "au": b".snd" + struct.pack(">5I", 24, 16, 3, 8000, 2) + BIG_ENDIAN,
    "little-endian au": b"dns." + struct.pack("<5I", 24, 16, 3, 8000, 2) + PCM.T.tobytes(),
    "sphere": sphere(),
    "wave64": wave64(),
    "tag first": ID3 + wav(PCM),
}


@pytest.mark.parametrize("folder", ["fsdd", "odd"])
def test_real_files_have_their_expected_values(tmp_path, folder):
    with needs(DATA / "audio" / "expected.tsv").open() as table:
        expected = {row["file"]: row for row in csv.DictReader(table, delimiter="\t")}
    stage = on_audio(decode={"op": "decode_audio", "with_sample_rate": True})
    rows = lines("cat", pipeline(tmp_path / "p.json", DATA / "audio" / folder, stage), "--npy", tmp_path)
    assert len(rows) == sum(name.startswith(folder) for name in expected)
    for line, row in enumerate(rows):
        want, got = expected[f"{folder}/{row['file_name']}"], np.load(tmp_path / f"{line}.audio.npy")
        assert [row["audio_sample_rate"], *got.shape] == [
            int(want[key]) for key in ("rate", "channels", "frames")
        ]
        figures = [got.min(), got.max(), np.sqrt(np.mean(got.astype(float) ** 2))]
        assert figures == pytest.approx([float(want[key]) for key in ("min", "max", "rms")], abs=1e-6)


def test_containers_give_the_same_samples():
    streamed = wav(PCM).replace(b"data\x10\0\0\0", b"data\xff\xff\xff\xff")
    tagged = wav(PCM, after=chunk(b"LIST", b"INFO" + chunk(b"INAM", b"name\0")))
    files = [*FILES.values(), streamed, tagged, wave64(after=b"a marker")]
    np.testing.assert_array_equal(processed(files), [np.float32(PCM / 32768)] * len(files), strict=True)


@pytest.mark.parametrize("name", FILES)
def test_a_file_cut_anywhere_is_a_bad_row(tmp_path, name):
    whole = FILES[name]
    cuts = [whole[:size] for size in range(len(whole)) if size < 50 or size > len(whole) - 30]
    good = good_clips(tmp_path, [*cuts, whole])
    assert good == [len(cuts)]


@pytest.mark.parametrize(
    ("file", "words"),
    [
        (wav(PCM)[:-4], "the file is cut off: it has 12 of 16 bytes of samples"),
        (b"", "the file is empty"),
        (wav(PCM[:, :0]), "the file holds no samples"),
        (b"<html>Not found, sorry</html>", "cannot be read as sound: Format not recognised"),
        (b"OggS" + bytes(20), "the file is cut off: its last Ogg page is missing"),
        (b"OggS" + bytes(40), "the Ogg page at byte 0 is damaged"),
    ],
    ids=range(6),
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, file, words):
    folder = clip_folder(tmp_path / "clips", [wav(PCM), file])
    message = failure("cat", pipeline(tmp_path / "p.json", folder, on_audio()))
    assert "0001.wav: row 1: " in message
    assert words in message


def test_garbled_headers_do_not_end_the_run(tmp_path):
    rng = np.random.default_rng(0)
    files = []
    for whole in FILES.values():
        for _ in range(30):
            file = bytearray(whole)
            file[rng.integers(min(len(file), 120))] = rng.choice([0, 1, 127, 255])
            files.append(bytes(file))
    good = good_clips(tmp_path, [*files, wav(PCM)])
    assert good[-1] == len(files)
    assert len(good) < len(files)


@pytest.mark.parametrize("name", [b"LIST", b"INFO"])
def test_damaged_tags_do_not_hide_the_samples(name):
    """A size of -8 sends libsndfile back to the same tag for ever. Some recorders fill a list with 0."""
    files = []
    for whole, order in (wav(PCM), "<"), (rf64(), "<"), (rifx(), ">"):
        start = whole.index(b"data")
        for body in b"INFOabcd" + struct.pack(order + "i", -8) + bytes(24), bytes(400000):
            tags = chunk(name, body, order)
            files += [whole[:start] + tags + whole[start:], whole + tags]
    np.testing.assert_array_equal(processed(files), [np.float32(PCM / 32768)] * len(files), strict=True)


def test_a_list_of_tags_may_state_a_wrong_size(tmp_path):
    files = []
    for whole, order in (wav(PCM), "<"), (rf64(), "<"), (rifx(), ">"):
        start, tags = whole.index(b"data"), b"INFO" + chunk(b"ICMT", b"some data here", order)
        for excess in -4, 2, 4, 8, 12, 1000:
            size = struct.pack(order + "I", len(tags) + excess)
            files.append(whole[:start] + b"LIST" + size + tags + whole[start:])
    np.testing.assert_array_equal(processed(files), [np.float32(PCM / 32768)] * len(files), strict=True)
    assert good_clips(tmp_path, [*(file[:-4] for file in files), wav(PCM)]) == [len(files)]


def test_samples_that_spell_the_name_of_tags_stay():
    spelt = np.frombuffer(b"LISTINFO" * 4, "<i2")[None]
    np.testing.assert_array_equal(processed([spelt])[0], spelt / 32768)

    # The first block of IMA ADPCM is read with the header. Each starts with one plain sample.
    form = struct.pack("<HHIIHHHH", 0x11, 1, 8000, 4000, 36, 4, 2, 65)
    block = b"LIST".ljust(36, b"\0")
    (got,) = processed([chunk(b"RIFF", b"WAVE" + chunk(b"fmt ", form) + chunk(b"data", block * 2))])
    assert got[0, 0] == got[0, 65] == spelt[0, 0] / 32768


def test_damage_to_any_ogg_page_is_a_bad_row(tmp_path):
    whole = encoded(tmp_path / "clip.ogg", signal(30000), VORBIS)
    ends = [at for at in range(1, len(whole)) if whole.startswith(b"OggS", at)] + [len(whole)]
    damaged = [whole[: end - 1] + bytes([whole[end - 1] ^ 1]) + whole[end:] for end in ends]
    assert len(damaged) >= 4
    assert good_clips(tmp_path, [*damaged, whole]) == [len(damaged)]


def test_mp3_files_are_read_to_their_end():
    large, small = mp3_frame("fffbe4c0", 960), mp3_frame("fffb14c0", 96)  # 320 and 32 kbit/s at 48 kHz
    stated = mp3_frame("fffbe4c0", 960, bytes(17) + b"Xing" + struct.pack(">II", 1, 20)) + small * 20
    files = [
        (large * 2 + small * 40, 42 * 1152),
        (ID3 + large * 2 + ID3 + small * 40 + b"TAG" + bytes(125), 42 * 1152),
        (large * 2 + small * 40 + large[:100], 42 * 1152),
        (in_wav(large * 2 + small * 40), 42 * 1152),
        (stated * 2, 41 * 1152),
        (mp3_frame("fff3e4c0", 480) + mp3_frame("fff314c0", 24) * 40, 41 * 576),  # MPEG-2
        (mp3_frame("fffde4c0", 1152) + mp3_frame("fffd14c0", 96) * 40, 41 * 1152),  # layer II
        (mp3_frame("ffffe4c0", 448) + mp3_frame("ffff44c0", 128) * 40, 41 * 384),  # layer I
    ]
    assert [clip.size for clip in processed([file for file, _ in files])] == [length for _, length in files]


def test_mp3_files_of_a_free_bit_rate_are_read_to_their_end():
    plain, padded = mp3_frame("fffb04c0", 100), mp3_frame("fffb06c0", 101)
    stated = mp3_frame("fffb04c0", 100, bytes(17) + b"Xing" + struct.pack(">II", 1, 20)) + plain * 20
    files = [
        (padded + plain * 299, 300 * 1152),
        (plain + padded * 299, 300 * 1152),
        (padded + plain * 299 + ID3 + plain * 100 + b"TAG" + bytes(125), 400 * 1152),
        (stated * 2, 41 * 1152),
        (mp3_frame("fffd06c0", 129) + mp3_frame("fffd04c0", 128) * 299, 300 * 1152),  # layer II
    ]
    assert [clip.size for clip in processed([file for file, _ in files])] == [length for _, length in files]


def test_layer_one_at_a_free_bit_rate_is_whole_or_a_bad_row(tmp_path):
    """mpg123 1.31 misjudges the size of these frames, and skips every second one."""
    file = mp3_frame("ffff06c0", 132) + mp3_frame("ffff04c0", 128) * 299
    if good_clips(tmp_path, [file, wav(PCM)]) != [1]:
        assert processed([file])[0].size == 300 * 384


def test_mp3_streams_of_different_free_bit_rates_are_a_bad_row(tmp_path):
    slow, fast = mp3_frame("fffb04c0", 100) * 9, mp3_frame("fffb04c0", 130) * 9
    fixed = mp3_frame("fffb14c0", 96) * 9
    assert good_clips(tmp_path, [slow + fast, fast + slow, fixed + slow, slow * 2]) == [3]


def test_an_mp3_file_without_its_header_has_the_same_sound(tmp_path):
    whole = encoded(tmp_path / "clip.mp3", np.pad(signal(9000), [(0, 0), (0, 20000)]), MP3)
    want, got = processed([whole, whole[whole.index(b"\xff\xfb", 4) :]])
    delay = 576 + 529  # the encoder's and the decoder's, which the header would take away
    np.testing.assert_allclose(got[:, delay : delay + 29000], want, atol=1e-6)


def test_cut_and_mixed_mp3_files_are_bad_rows(tmp_path):
    whole = encoded(tmp_path / "clip.mp3", signal(9000), MP3)
    files = [ID3 * 2 + whole[: len(whole) // 2], whole + mp3_frame("fffb14c0", 96) * 9, ID3 * 2 + whole]
    assert good_clips(tmp_path, files) == [2]


def test_a_long_file_of_three_channels():
    samples = np.random.default_rng(0).integers(-32768, 32768, (3, 7000), np.int16)
    np.testing.assert_array_equal(processed([samples])[0], samples / 32768)


def test_mono_is_the_mean():
    got = processed([PCM], decode={"op": "decode_audio", "mono": True})[0]
    np.testing.assert_array_equal(got, PCM.mean(axis=0, keepdims=True) / 32768)


def test_files_of_many_rates_come_out_at_one():
    rates = [16000, *range(8000, 48000, 1000), 8000]
    clips = [wav(np.sin(np.arange(rate // 50) * 2000 / rate).astype(np.float32), rate) for rate in rates]
    for got in processed(clips, decode={"op": "decode_audio", "sample_rate": 16000}):
        assert got.shape == (1, 320)
        assert np.abs(got - np.sin(np.arange(320) / 8))[:, 20:-20].max() < 2e-3


def test_resampling_while_decoding_equals_resample():
    clips = [wav(signal(500, channels=2), 44100)]
    at_once = processed(clips, decode={"op": "decode_audio", "sample_rate": 16000})
    np.testing.assert_array_equal(at_once, processed(clips, {"op": "resample", "orig_freq": 44100}))


def test_bytes_are_told_to_be_decoded(tmp_path):
    file = pipeline(
        tmp_path / "p.json", clip_folder(tmp_path / "clips", [PCM]), transforms("mfcc", column="audio")
    )
    assert 'a file needs "decode_audio" first' in run("cat", file, status=2).stderr
