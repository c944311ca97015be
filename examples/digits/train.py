"""Trains the demo's network, scores = W2 (W1 x + b1)^2 + b2, and writes its weights as CSV.

It reads train.csv alone. Every fourth image there is held out to choose the settings, and the
best settings are then trained on all of them.
"""

import argparse
import itertools
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Labels = NDArray[np.int64]

PIXELS, HIDDEN, CLASSES = 64, 64, 10
DARKEST = 16
SEED = 1
STEPS = 4000
BATCH = 128
LEARNING_RATE = 0.01


@dataclass(frozen=True)
class Settings:
    noise: float  # deviation of the noise added to pixels in [0, 1]
    decay: float  # weight of the L2 penalty, which also keeps the scores small


CANDIDATES = [Settings(*pair) for pair in itertools.product((0.0, 0.1, 0.2), (1e-4, 1e-3, 1e-2))]


@dataclass
class Network:
    """Each layer has a row for each of its outputs: the weights, then the bias."""

    hidden: Floats
    output: Floats


def with_ones(inputs: Floats) -> Floats:
    return np.column_stack([inputs, np.ones(len(inputs))])


def forward(network: Network, images: Floats) -> tuple[Floats, Floats]:
    """The hidden layer before it is squared, and each class's probability."""
    hidden = with_ones(images) @ network.hidden.T
    scores = with_ones(hidden**2) @ network.output.T
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return hidden, odds / odds.sum(axis=1, keepdims=True)


def gradients(network: Network, images: Floats, labels: Labels) -> tuple[Floats, Floats]:
    """Of the mean cross-entropy, by the hidden layer and by the output layer."""
    hidden, probabilities = forward(network, images)
    by_scores = (probabilities - np.eye(CLASSES)[labels]) / len(labels)
    by_hidden = 2 * hidden * (by_scores @ network.output[:, :-1])
    return by_hidden.T @ with_ones(images), by_scores.T @ with_ones(hidden**2)


def train(images: Floats, labels: Labels, settings: Settings) -> Network:
    """Gradient descent with momentum, at a rate that falls linearly to zero."""
    random = np.random.default_rng(SEED)
    layers = [
        random.normal(0, 0.1, shape) for shape in ((HIDDEN, PIXELS + 1), (CLASSES, HIDDEN + 1))
    ]
    velocities = [np.zeros_like(layer) for layer in layers]
    network = Network(*layers)
    for step in range(STEPS):
        chosen = random.integers(len(images), size=BATCH)
        noisy = images[chosen] + random.normal(0, settings.noise, (BATCH, PIXELS))
        slopes = gradients(network, noisy, labels[chosen])
        for layer, velocity, slope in zip(layers, velocities, slopes, strict=True):
            velocity *= 0.9
            velocity += slope + settings.decay * layer
            layer -= LEARNING_RATE * (1 - step / STEPS) * velocity
    return network


def choose_settings(images: Floats, labels: Labels) -> Settings:
    """The candidate with the fewest mistakes on the held-out images, then the lowest loss."""
    held_out = np.arange(len(images)) % 4 == 3
    truth = labels[held_out]

    def validate(settings: Settings) -> tuple[int, float]:
        network = train(images[~held_out], labels[~held_out], settings)
        _, probabilities = forward(network, images[held_out])
        mistakes = int((probabilities.argmax(axis=1) != truth).sum())
        loss = float(-np.log(probabilities[np.arange(len(truth)), truth]).mean())
        print(f"{settings}: {mistakes} of {len(truth)} wrong, loss {loss:.4f}")
        return mistakes, loss

    return min(CANDIDATES, key=validate)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path(__file__).parent / "data")
    folder: Path = parser.parse_args().folder

    table = np.loadtxt(folder / "train.csv", delimiter=",", dtype=np.int64, encoding="utf-8-sig")
    images, labels = table[:, :PIXELS] / DARKEST, table[:, PIXELS]
    settings = choose_settings(images, labels)
    print(f"training on all {len(images)} images with {settings}")
    network = train(images, labels, settings)

    network.hidden[:, :PIXELS] /= DARKEST  # so that the demo takes pixels as they are
    np.savetxt(folder / "hidden.csv", network.hidden, fmt="%.6f", delimiter=",")
    np.savetxt(folder / "output.csv", network.output, fmt="%.6f", delimiter=",")


if __name__ == "__main__":
    main()
