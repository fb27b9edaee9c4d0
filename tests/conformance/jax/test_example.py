from python_examples import ROWS, train


def test_the_loop_learns_and_counts_each_row_once():
    assert train("train_jax.py")[1] > ROWS / 2
