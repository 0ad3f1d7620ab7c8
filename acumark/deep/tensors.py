"""Networks to and from safetensors, which unlike a pickle cannot hold code."""

import json
from collections.abc import Mapping
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError

Tensors = dict[str, torch.Tensor]

KEY = "acumark"


def dump(tensors: Mapping[str, torch.Tensor], **facts: Any) -> bytes:
    """The facts go into the file's metadata, as JSON."""
    plain = {name: one.detach().cpu().contiguous().clone() for name, one in tensors.items()}
    return safetensors.torch.save(plain, {KEY: json.dumps(facts)})


def parse(data: bytes) -> tuple[Tensors, dict[str, Any]]:
    """Raises ValueError or LookupError for a damaged file."""
    try:
        tensors = safetensors.torch.load(data)
    except SafetensorError as error:
        raise ValueError(str(error)) from error
    # The library reads metadata only from a path.
    header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
    return tensors, json.loads(header["__metadata__"][KEY])


def prefixed(prefix: str, tensors: Mapping[str, torch.Tensor]) -> Tensors:
    return {f"{prefix}.{name}": one for name, one in tensors.items()}


def below(prefix: str, tensors: Mapping[str, torch.Tensor]) -> Tensors:
    start = f"{prefix}."
    return {name.removeprefix(start): one for name, one in tensors.items() if name.startswith(start)}


def fill(model: torch.nn.Module, tensors: Mapping[str, torch.Tensor]) -> None:
    """Raises ValueError where they are another network's."""
    try:
        model.load_state_dict(tensors)
    except RuntimeError as error:
        raise ValueError(str(error)) from error
