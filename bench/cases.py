"""What is compared, and the targets that the figures are held to."""

from dataclasses import dataclass

from bench.duel import Duel
from bench.duels import bert_ids, containers, mel, rand_augment, small_rows

DUELS = (
    small_rows.DUEL,
    containers.TFRECORD_DUEL,
    containers.TAR_DUEL,
    rand_augment.DUEL,
    bert_ids.DUEL,
    mel.DUEL,
)

OURS = ("folder", "records", "convert", "python", "python-torch", *(duel.name for duel in DUELS))
PEERS = ("dali", "tf.data", "pytorch", "mindspore", "spdl", "ffcv")


@dataclass(frozen=True)
class Target:
    """Our contender's median rate must be at least `ratio` times the rival's."""

    ours: str
    rival: str
    ratio: float


@dataclass(frozen=True)
class Case:
    name: str
    title: str
    data: str  # a name that inputs.data_folder() knows
    recipe: str  # a name that recipes.stages() knows, or "decode"
    contenders: tuple[str, ...]
    cores: tuple[int, ...] = (1, 2)
    targets: tuple[Target, ...] = ()
    most_megabytes: float | None = None  # of our peak resident memory
    most_index_share: float | None = None  # of the JPEG bytes


def rival_name(duel: Duel) -> str:
    return f"{duel.name}-peer"


def case_of(duel: Duel) -> Case:
    target = Target(duel.name, rival_name(duel), duel.ratio)
    data = duel.data or duel.name
    return Case(duel.name, duel.title, data, duel.name, (target.ours, target.rival), (1,), (target,))


CASES = (
    Case(
        name="train",
        title="Shuffle, decode, random resized crop to 224, flip, normalise, CHW float32, batch 50.",
        data="photos",
        recipe="train",
        contenders=("folder", "records", *PEERS, "turbo"),
        targets=(
            Target("folder", "dali", 1.7),
            *(Target("folder", peer, 1) for peer in PEERS if peer != "dali"),
            Target("records", "dali", 4),
            Target("records", "turbo", 2),
        ),
        most_megabytes=150,
    ),
    Case(
        name="python",
        title="The training recipe from records: the command, a Python loop, and headrace.torch.",
        data="photos",
        recipe="train",
        contenders=("records", "python", "python-torch"),
        targets=(Target("python", "records", 0.95), Target("python-torch", "records", 0.95)),
    ),
    Case(
        name="train-420",
        title="The training recipe on the photos re-encoded as 4:2:0 at quality 75.",
        data="photos-420",
        recipe="train",
        contenders=("folder", "records", "dali", "turbo"),
    ),
    Case(
        name="eval",
        title="Decode, resize to 256, center crop to 224, normalise, CHW float32, batch 50.",
        data="photos",
        recipe="eval",
        contenders=("folder", "records", "dali"),
        targets=(Target("records", "dali", 3),),
    ),
    Case(
        name="mosaic",
        title="Decode, random crop of 224, normalise, CHW float32, from 4000 x 3000, 4:2:0, quality 90.",
        data="mosaic",
        recipe="crop",
        contenders=("records", "turbo"),
        cores=(1,),
        targets=(Target("records", "turbo", 10),),
    ),
    Case(
        name="convert",
        title="Converting the photos to indexed records on disk, against decoding each once in memory.",
        data="photos",
        recipe="decode",
        contenders=("convert", "turbo"),
        cores=(1,),
        targets=(Target("convert", "turbo", 1),),
        most_index_share=0.05,
    ),
    Case(
        name="mnist",
        title="The quick start on Fashion-MNIST: rescale, normalise, CHW, cast the label, batch 64.",
        data="mnist",
        recipe="mnist",
        contenders=("folder", "mindspore"),
        targets=(Target("folder", "mindspore", 20),),
    ),
    *map(case_of, DUELS),
)
