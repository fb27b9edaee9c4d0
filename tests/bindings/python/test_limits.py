"""Limits are the whole process's, so each test has a process of its own."""

from binding import script
from samples import noise, picture_folder


def test_a_limit_holds_until_it_is_set_again(tmp_path):
    program = """
        import sys

        def attempt():
            try:
                print(next(iter(hr.load(sys.argv[1]).map("image", hr.decode())))["image"].shape)
            except hr.UnsupportedError as refusal:
                print(refusal)

        for limits in {"pixels": 19}, {"pixels": 20}, {"pixels": 19}, {"columns": 100}:
            hr.set_limits(**limits)
            attempt()
    """
    printed = script(program, picture_folder(tmp_path, [noise(4, 5, 3)])).stdout.splitlines()
    assert ["the limit is 19" in line for line in printed] == [True, False, True, False]
    assert printed[1] == printed[3] == "(4, 5, 3)"


def test_wrong_limits():
    program = """
        for limits in {"pixel": 5}, {"pixels": 0}:
            try:
                hr.set_limits(**limits)
            except hr.InvalidError as refusal:
                print(refusal)
    """
    unknown, too_small = script(program).stdout.splitlines()
    assert '"pixel"' in unknown and '"pixels"' in unknown
    assert '"pixels" must be a whole number from 1 to' in too_small
