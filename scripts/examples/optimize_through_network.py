#!/usr/bin/env python3
"""Recovers a stool's colours through a network that lives on another device than the renderer.

The photographs' azimuths are unknown, so pixels cannot be compared. The loss compares the mean
features of a convolutional network instead. Its weights are random; a trained one fits in the
same place.
"""

from itertools import pairwise

import torch
from optimization import SCENES, option_parser, report, save_picture
from raymill.torch import Renderer
from torch import Tensor, nn

COLORS = [f"objects.subject.materials.{name}.base_color" for name in ("paint", "wood")]
VIEWS, RINGS = 7, 16
# A feature must span the stool's parts, or it cannot tell whose colour is whose.
NETWORK_SIZE = 48


def other_device(device: torch.device) -> torch.device:
    """Returns a GPU other than `device` if there is one, or else the CPU."""
    gpus = [torch.device("cuda", index) for index in range(torch.cuda.device_count())]
    return next((gpu for gpu in gpus if gpu != device), torch.device("cpu"))


def feature_network() -> nn.Module:
    layers: list[nn.Module] = [nn.AdaptiveAvgPool2d(NETWORK_SIZE)]
    for inputs, outputs in pairwise([3, 16, 32, 64]):
        convolution = nn.Conv2d(inputs, outputs, 3, stride=2, padding=1, bias=False)
        layers += [convolution, nn.ReLU()]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten()).requires_grad_(False)


def main() -> None:
    parser = option_parser(__doc__, size=256, samples=16, steps=200)
    parser.add_argument("--network-device", help="without it: another GPU, or else the CPU")
    options = parser.parse_args()
    torch.manual_seed(0)
    settings = {"width": options.size, "height": options.size, "spp": options.samples}
    renderer = Renderer(SCENES / "studio.json", options.device, {"render": settings})
    network_device = options.network_device or other_device(renderer.device)
    network = feature_network().to(network_device)
    print(f"renderer on {renderer.device}, network on {network_device}")

    def orbit(values: dict[str, Tensor], seed: int) -> Tensor:
        """Renders a ring of views that starts at a random azimuth."""
        azimuth = (torch.arange(VIEWS) + torch.rand(1)) * 360 / VIEWS
        cameras = {"distance": 2, "elevation": 25, "azimuth": azimuth}
        return renderer.render(values, cameras, seed)["color"]

    def features(images: Tensor) -> Tensor:
        # Autograd carries the gradient back through `to`, from one device to the other.
        batch = images[..., :3].permute(0, 3, 1, 2).to(network_device)
        return torch.mean(network(batch), 0)

    # One ring of photographs could catch or miss the glare on the seat, so there are many.
    target = features(torch.cat([orbit({}, seed) for seed in range(RINGS)]))
    grey = torch.full([3], 0.5, device=renderer.device)
    colors = {key: grey.clone().requires_grad_() for key in COLORS}
    optimizer = torch.optim.Adam(colors.values(), lr=0.05, betas=(0.8, 0.9))
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, options.steps)
    for step in range(options.steps):
        difference = features(orbit(colors, seed=RINGS + step)) - target
        loss = difference.square().sum() / target.square().sum()
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        optimizer.step()
        schedule.step()
        with torch.no_grad():
            for color in colors.values():
                color.clamp_(0, 1)
        report(step, options.steps, loss)

    found = {key: color.detach() for key, color in colors.items()}
    error = max((found[key] - renderer.value(key)).abs().max().item() for key in COLORS)
    print(f"largest error: {error:.5f}")
    if options.pictures:
        scenes = {"Start": dict.fromkeys(COLORS, grey), "Recovered": found, "True": {}}
        camera = {"distance": 2, "elevation": 25, "azimuth": 20}
        images = renderer.render(list(scenes.values()), camera)["color"]
        on_white = dict(zip(scenes, images + 1 - images[..., 3:], strict=True))
        save_picture(options.pictures / "through_network.jpg", [on_white])


if __name__ == "__main__":
    main()
