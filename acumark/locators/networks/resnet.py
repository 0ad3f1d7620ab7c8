"""The first three stages of ResNet-18 (He et al. 2016), with its layers named as in timm's weights."""

from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from acumark import weights

WEIGHTS = "resnet18"


class ResNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(3, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64)
        self.layer1 = nn.Sequential(_Block(64, 64), _Block(64, 64))
        self.layer2 = nn.Sequential(_Block(64, 128), _Block(128, 128))
        self.layer3 = nn.Sequential(_Block(128, 256), _Block(256, 256))
        # Edges and textures need no tuning, and are the dearest to tune.
        for early in self._early():
            early.requires_grad_(False)

    def fill(self) -> None:
        """With ImageNet's weights. Refuses if they cannot be had."""
        stored = load_file(weights.path(WEIGHTS))
        self.load_state_dict({name: stored[name] for name in self.state_dict()})

    def train(self, mode: bool = True) -> "ResNet":
        super().train(mode)
        for early in self._early():
            early.eval()
        return self

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """Features for every 8 and every 16 pixels."""
        values = functional.max_pool2d(self.bn1(self.conv1(images)), 3, 2, 1).relu_()
        fine = self.layer2(self.layer1(values))
        return fine, self.layer3(fine)

    def _early(self) -> list[nn.Module]:
        return [self.conv1, self.bn1, self.layer1]


class _Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.conv1, self.bn1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs)
        self.conv2, self.bn2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False), nn.BatchNorm2d(outputs)
        self.downsample = nn.Sequential()
        if stride > 1:
            self.downsample.extend(
                [nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs)]
            )

    def forward(self, values: Tensor) -> Tensor:
        changes = self.bn2(self.conv2(self.bn1(self.conv1(values)).relu_()))
        return (changes + self.downsample(values)).relu_()
