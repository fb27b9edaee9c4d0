"""Recipes of models/ in PyTorch, with the same names for their weights."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn


def lenet() -> nn.Module:
    return nn.Sequential(
        *(nn.Conv2d(1, 6, 5, padding=2), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Conv2d(6, 16, 5), nn.MaxPool2d(2), nn.ReLU(), nn.Flatten()),
        *(nn.Linear(400, 120), nn.ReLU(), nn.Linear(120, 84), nn.ReLU(), nn.Linear(84, 10)),
    )


def resnet18() -> nn.Module:
    import torchvision  # here, so that the other models' peak memory does not include it

    return torchvision.models.resnet18()


class Gpt(nn.Module):  # type: ignore[misc]
    def __init__(self, vocabulary: int = 128, length: int = 64, width: int = 128) -> None:
        super().__init__()
        self.tokens, self.positions = nn.Embedding(vocabulary, width), nn.Embedding(length, width)
        self.blocks = nn.ModuleList(
            nn.TransformerEncoderLayer(width, 4, 4 * width, 0, "gelu", batch_first=True, norm_first=True)
            for _ in range(4)
        )
        self.norm, self.head = nn.LayerNorm(width), nn.Linear(width, vocabulary, bias=False)
        self.mask = nn.Transformer.generate_square_subsequent_mask(length)

    def forward(self, tokens: Tensor) -> Tensor:
        x = self.tokens(tokens.long()) + self.positions.weight
        for block in self.blocks:
            x = block(x, self.mask, is_causal=True)
        return self.head(self.norm(x))


MODELS: dict[str, Callable[[], nn.Module]] = {"lenet": lenet, "resnet18": resnet18, "gpt": Gpt}


def optimizer_of(recipe: dict[str, Any], model: nn.Module) -> torch.optim.Optimizer:
    """The recipe's, at a constant learning rate, and in its fused form."""
    settings = dict(recipe["optimizer"])
    kinds = {"momentum": torch.optim.SGD, "adam": torch.optim.Adam, "adam_weight_decay": torch.optim.AdamW}
    kind = kinds[settings.pop("op")]
    if "beta2" in settings:
        settings["betas"] = 0.9, settings.pop("beta2")
    groups: list[dict[str, Any]] = [{"params": list(model.parameters())}]
    if not settings.pop("decay_biases", True):
        groups = [
            {"params": [weight for weight in model.parameters() if weight.ndim > 1]},
            {"params": [weight for weight in model.parameters() if weight.ndim <= 1], "weight_decay": 0},
        ]
    return kind(groups, recipe["learning_rate"], fused=True, **settings)


def step(
    recipe: dict[str, Any],
    model: nn.Module,
    optimizer: torch.optim.Optimizer,
    labels: Tensor,
    *inputs: Tensor,
) -> float:
    optimizer.zero_grad()
    logits = model(*inputs).flatten(0, -2)
    smoothing = recipe["loss"].get("smoothing", 0)
    loss = nn.functional.cross_entropy(logits, labels.flatten().long(), label_smoothing=smoothing)
    loss.backward()
    if "clip_norm" in recipe:
        nn.utils.clip_grad_norm_(model.parameters(), recipe["clip_norm"])
    optimizer.step()
    return float(loss.item())
