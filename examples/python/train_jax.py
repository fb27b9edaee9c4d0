"""Trains a small network on Fashion-MNIST with JAX.

Every batch has one shape, so each function is compiled once: `pad` fills the last batch, and the column
`_valid` keeps its copies out of the loss and the count.
"""

import argparse
from typing import Any

import headrace as hr
import jax
import jax.numpy as jnp

BATCH = 64
LEARNING_RATE = 0.1

Arrays = dict[str, Any]


def initial_weights() -> Arrays:
    keys = jax.random.split(jax.random.key(0))
    draw = jax.nn.initializers.he_normal()
    return {"hidden": draw(keys[0], (28 * 28, 128)), "out": draw(keys[1], (128, 10))}


def predict(weights: Arrays, images: Any) -> Any:
    return jax.nn.relu(images.reshape(len(images), -1) @ weights["hidden"]) @ weights["out"]


def loss(weights: Arrays, batch: Arrays) -> Any:
    log_chances = jax.nn.log_softmax(predict(weights, batch["image"]))
    return -jnp.sum(log_chances[jnp.arange(BATCH), batch["label"]], where=batch["_valid"]) / BATCH


def descend(weights: Arrays, batch: Arrays) -> Arrays:
    gradients = jax.grad(loss)(weights, batch)
    return {name: weights[name] - LEARNING_RATE * gradients[name] for name in weights}


def score(weights: Arrays, batch: Arrays) -> Any:
    """The right answers and the rows."""
    is_right = predict(weights, batch["image"]).argmax(1) == batch["label"]
    return jnp.stack([jnp.sum(is_right & batch["_valid"]), jnp.sum(batch["_valid"])])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", default="/usr/share/datasets/fashion-mnist")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--rows", type=int, default=60_000, help="use only this many of each split")
    args = parser.parse_args()

    def read(usage: str) -> hr.Pipeline:
        return (
            hr.fashion_mnist(args.data, usage=usage).take(args.rows).map("image", hr.rescale(scale=1 / 255))
        )

    training = read("train").shuffle().batch(BATCH, pad=True).loader(arrays="jax")
    test = read("test").batch(BATCH, pad=True).loader(arrays="jax")
    weights, compiled_descend, compiled_score = initial_weights(), jax.jit(descend), jax.jit(score)
    for epoch in range(args.epochs):
        for batch in training:
            weights = compiled_descend(weights, batch)
        right, rows = jnp.stack([compiled_score(weights, batch) for batch in test]).sum(0)
        print(f"epoch {epoch}: {right} of {rows} right")


if __name__ == "__main__":
    main()
