"""The default generator for tables: several small networks in one batched product."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from vegan.maths.label_space import LabelSpace, sines
from vegan.maths.linear import KNOT_RANGE, KNOTS, MAX_LEADING_AXES, LinearFit, fit_linear, ridge
from vegan.nets.generator import Generator
from vegan.nets.layout import Layout

SWITCHES = 4
# Soft enough to pass gradients in training, and then so sharp that few draws fall between branches.
TRAINING_SHARPNESS, DRAWING_SHARPNESS = 12.0, 200.0
SPARE_NOISE = 4
# Heads start at zero and move slowly, so that the first steps do not spoil the linear fit.
HEAD_GAIN = 0.3
WAVE_GAIN = 0.3
MAX_WAVES = 128
FREQUENCY_SCALES = (0.3, 1.0, 3.0, 10.0)
MAX_TUNING_ROWS = 3000


class StackedLinear(nn.Module):
    """One linear layer for each member, on (members, rows, width) inputs."""

    def __init__(self, members: int, inputs: int, outputs: int, gain: float = 1.0) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(members, inputs, outputs) * gain / inputs**0.5)
        self.bias = nn.Parameter(torch.zeros(members, 1, outputs))

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, inputs, self.weight)


class Trunk(nn.Module):
    """The label's features, with learned sines of each for detail, to a hidden vector."""

    def __init__(self, members: int, space: LabelSpace, width: int, waves: int) -> None:
        super().__init__()
        smooth = space.smooth_width
        waves = min(waves, MAX_WAVES // max(smooth, 1))
        self.frequencies = nn.Parameter(torch.randn(members, 1, smooth, waves))
        self.plain = StackedLinear(members, space.width, width)
        self.waves = StackedLinear(members, 2 * smooth * waves, width, gain=0)
        self.first = StackedLinear(members, width, width, gain=1.4)
        self.second = StackedLinear(members, width, width, gain=1.4)
        self.plain.bias.data = torch.randn(members, 1, width) / 2

    @torch.no_grad()
    def tune(self, member: int, features: Tensor, outputs: Tensor) -> None:
        """Scale the frequencies to the detail in the data, by a ridge fit's leave-one-out error."""
        frequencies = self.frequencies[member]

        def error(scale: float) -> float:
            basis = torch.cat([features, sines(features, scale * frequencies)], 1)
            return ridge(basis.double(), outputs.double())[2].norm().item()

        frequencies *= min(FREQUENCY_SCALES, key=error)

    def forward(self, features: Tensor) -> Tensor:
        waves = self.waves(sines(features, self.frequencies))
        hidden = F.silu(torch.add(self.plain(features), waves, alpha=WAVE_GAIN))
        hidden = F.silu(self.first(hidden))
        return hidden + F.silu(self.second(hidden))


class EnsembleGenerator(Generator):
    """y = x·A + b + [location(x) + scale(x)·T(z) + shape(x, z)]·R.

    A, b and R are a ridge fit and the root of its residuals' covariance, and T gives each noise
    coordinate the marginal law of those residuals. The three networks start at no effect, so
    training begins from a sound linear model. The label's trunk runs once for all of a row's draws.
    Categories are drawn from logits, with gradients passed straight through.
    """

    slope: Tensor
    intercept: Tensor
    root: Tensor
    knots: Tensor
    floor: Tensor
    ceiling: Tensor

    def __init__(self, layout: Layout, members: int = 1, width: int = 64, waves: int = 12) -> None:
        size, numbers, features = layout.size, layout.numbers, layout.labels.width
        super().__init__(layout, SPARE_NOISE + size, members)
        self.shared_noise = SPARE_NOISE + min(numbers, MAX_LEADING_AXES)
        self.trunk = Trunk(members, layout.labels, width, waves)
        self.head = StackedLinear(members, width, size + numbers + 1 + SWITCHES, gain=0)
        self.context = StackedLinear(members, width, width)
        self.noise = StackedLinear(members, self.shared_noise + SWITCHES, width)
        self.mixing = StackedLinear(members, width, width, gain=1.4)
        self.shape = StackedLinear(members, width, size, gain=0)
        scores = torch.linspace(-KNOT_RANGE, KNOT_RANGE, KNOTS)
        self.register_buffer("slope", torch.zeros(members, features, numbers))
        self.register_buffer("intercept", torch.zeros(members, 1, size))
        self.register_buffer("root", torch.eye(numbers).repeat(members, 1, 1))
        self.register_buffer("knots", scores.repeat(members, numbers, 1))
        self.register_buffer("floor", torch.tensor(layout.floor), persistent=False)
        self.register_buffer("ceiling", torch.tensor(layout.ceiling), persistent=False)

    def start(self, labels: list[Tensor], outputs: list[Tensor]) -> None:
        numbers = self.layout.numbers
        for member, (given, seen) in enumerate(zip(labels, outputs, strict=True)):
            self.intercept[member, 0, numbers:] = (seen[:, numbers:].sum(0) + 0.5).log()
            features = self.layout.labels.features(given)
            self.trunk.tune(member, features[:MAX_TUNING_ROWS], seen[:MAX_TUNING_ROWS])
            if numbers:
                curves = sines(features, self.trunk.frequencies[member].detach())
                fit = fit_linear(features, seen[:, :numbers], curves)
                self.slope[member], self.intercept[member, :, :numbers] = fit.slope, fit.intercept
                self.root[member], self.knots[member] = fit.root, fit.knots

    def linear_fit(self) -> LinearFit:
        return LinearFit(self.slope, self.intercept, self.root, self.knots)

    @torch.no_grad()
    def widen(self, factors: Tensor) -> bool:
        """Multiply each member's scale(x). T(z) has a mean of zero, so no location moves."""
        scales = self.head.bias[:, 0, self.layout.size :][:, : self.layout.numbers]
        scales += factors.log()[:, None] / HEAD_GAIN
        return True

    def hidden_matrices(self) -> list[Tensor]:
        layers = self.trunk.first, self.trunk.second, self.context, self.mixing
        return [layer.weight for layer in layers]

    def forward(self, noise: Tensor, labels: Tensor) -> Tensor:
        return self.transform(noise[:, None], labels)[:, 0]

    def transform(self, noise: Tensor, labels: Tensor) -> Tensor:
        numbers = self.layout.numbers
        noise = noise.unflatten(0, (self.members, -1))
        features = self.layout.labels.features(labels).unflatten(0, (self.members, -1))
        hidden = self.trunk(features)
        head = HEAD_GAIN * self.head(hidden)[:, :, None]
        location, scales, scale, thresholds = head.split(
            [self.layout.size, numbers, 1, SWITCHES], -1
        )
        shift = torch.addcmul(
            location, HEAD_GAIN * scale.exp(), self._shape(noise, hidden, thresholds)
        )
        own = noise[..., SPARE_NOISE:]
        spread = (scales + scale).exp()
        if not self.layout.classes:
            return self._numbers(features, shift, spread, own).flatten(0, 1)
        parts = [self._numbers(features, shift[..., :numbers], spread, own[..., :numbers])]
        logits = (self.intercept[:, None] + shift)[..., numbers:]
        gumbel = -(-torch.special.log_ndtr(own[..., numbers:])).log()
        parts += [_one_hot(part) for part in (logits + gumbel).split(list(self.layout.classes), -1)]
        return torch.cat(parts, -1).flatten(0, 1)

    def _shape(self, noise: Tensor, hidden: Tensor, thresholds: Tensor) -> Tensor:
        # Steep switches let a draw jump between branches, which a smooth network would bridge.
        # They watch the last of the spare noise and up to two leading axes.
        watched = noise[..., : min(self.shared_noise, SPARE_NOISE + 2)][..., -SWITCHES:]
        sharpness = TRAINING_SHARPNESS if self.training else DRAWING_SHARPNESS
        switches = torch.tanh(sharpness * torch.add(watched, thresholds, alpha=3))
        inputs = torch.cat([noise[..., : self.shared_noise], switches], -1).flatten(1, 2)
        rows = noise.shape[1:3]
        mixed = F.silu(self.noise(inputs).unflatten(1, rows) + self.context(hidden)[:, :, None])
        return self.shape(F.silu(self.mixing(mixed.flatten(1, 2)))).unflatten(1, rows)

    def _numbers(self, features: Tensor, shift: Tensor, spread: Tensor, noise: Tensor) -> Tensor:
        white = torch.addcmul(shift, spread, self._marginals(noise))
        mean = torch.baddbmm(self.intercept[..., : self.layout.numbers], features, self.slope)
        values = (white.flatten(1, 2) @ self.root).view_as(white) + mean[:, :, None]
        return values.clamp(self.floor, self.ceiling)

    def _marginals(self, noise: Tensor) -> Tensor:
        """T: linear between the knots, and continued in a straight line beyond them."""
        position = (noise + KNOT_RANGE) * ((KNOTS - 1) / (2 * KNOT_RANGE))
        below = position.clamp(0, KNOTS - 2).floor()
        knots = self.knots.flatten()
        starts = torch.arange(0, len(knots), KNOTS, device=noise.device, dtype=torch.int32)
        index = (below.int() + starts.view(self.members, 1, 1, self.layout.numbers)).flatten()
        low, high = (each.index_select(0, index).view_as(noise) for each in (knots, knots[1:]))
        return torch.lerp(low, high, position - below)


def _one_hot(scores: Tensor) -> Tensor:
    soft = scores.softmax(-1)
    return F.one_hot(scores.argmax(-1), scores.shape[-1]) + (soft - soft.detach())
