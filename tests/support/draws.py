"""Headrace's random numbers, written again in Python. Saved positions depend on every one of them."""

import math

MASK = 2**64 - 1
GAMMA = 0x9E3779B97F4A7C15
SHUFFLE_STREAM, TRANSFORM_STREAM = 1 << 24, 2 << 24


def mix(value):
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9 & MASK
    value = (value ^ value >> 27) * 0x94D049BB133111EB & MASK
    return value ^ value >> 31


class Rng:
    """SplitMix64, started from a hash of the key."""

    def __init__(self, seed, epoch, stream, position):
        self.state = 0
        for part in (seed, epoch, stream, position):
            self.state = mix((self.state ^ part) + GAMMA & MASK)

    def next(self):
        self.state = self.state + GAMMA & MASK
        return mix(self.state)

    def below(self, bound):
        while (draw := self.next()) < 2**64 % bound:
            pass
        return draw % bound

    def uniform(self, low, high):
        return low + (high - low) * ((self.next() >> 11) / 2**53)


def permute(key, count, position):
    """Eight Feistel rounds over at least six bits, repeated until the result is in range."""
    bits = max(6, (count - 1).bit_length())
    low_size, high_size = 2 ** (bits // 2), 2 ** (bits - bits // 2)
    keys = [key + GAMMA * step & MASK for step in range(1, 9)]
    while True:
        high, low = divmod(position, low_size)
        for first, second in zip(keys[::2], keys[1::2], strict=True):
            high = (high + mix(first ^ low)) % high_size
            low = (low + mix(second ^ high)) % low_size
        position = high * low_size + low
        if position < count:
            return position


def shuffled(items, seed, epoch, ordinal=0):
    key = Rng(seed, epoch, SHUFFLE_STREAM + ordinal, 0).state
    return [items[permute(key, len(items), position)] for position in range(len(items))]


def transform_rng(seed, epoch, position, ordinal=0):
    """For the `ordinal`-th random transform of a pipeline."""
    return Rng(seed, epoch, TRANSFORM_STREAM + ordinal, position)


def flips(rng, chance=0.5):
    return rng.uniform(0, 1) < chance


def resized_crop_box(rng, width, height, scale=(0.08, 1), ratio=(3 / 4, 4 / 3)):
    """Left, top, right and bottom, by torchvision's rule."""

    def nearest(value):
        return math.floor(value + 0.5)

    for _ in range(10):
        area = width * height * rng.uniform(*scale)
        proportion = math.exp(rng.uniform(*map(math.log, ratio)))
        w, h = nearest(math.sqrt(area * proportion)), nearest(math.sqrt(area / proportion))
        if 0 < w <= width and 0 < h <= height:
            x, y = rng.below(width - w + 1), rng.below(height - h + 1)
            return x, y, x + w, y + h
    w, h = min(width, nearest(height * ratio[1])), min(height, nearest(width / ratio[0]))
    x, y = (width - w) // 2, (height - h) // 2
    return x, y, x + w, y + h
