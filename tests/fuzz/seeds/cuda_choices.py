"""Lines of the file of tuned algorithms."""


def seeds():
    yield b"a\t3\nforward 1x3x8x8\t12\n"
