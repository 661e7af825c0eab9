"""The built-in networks by name, and the plain description from which any network is rebuilt."""

import inspect
from dataclasses import dataclass, field, replace
from pkgutil import resolve_name
from typing import Any, Self

from torch import nn

from vegan.errors import InputError, suggest
from vegan.nets.barron import BarronCritic, PaperGenerator
from vegan.nets.chain import ChainGenerator
from vegan.nets.class_critic import ClassCritic
from vegan.nets.critics import LogScoreCritic, TableCritic
from vegan.nets.ensemble import EnsembleGenerator
from vegan.nets.exact_critic import ExactCritic
from vegan.nets.layout import Layout
from vegan.nets.poster import PosterGenerator
from vegan.nets.residual import ResidualCritic, ResidualGenerator
from vegan.nets.retired import ConvGenerator, ImageCritic

BUILT_IN: dict[str, type[nn.Module]] = {
    net.__name__: net
    for net in (
        *(ChainGenerator, EnsembleGenerator, PaperGenerator),
        *(ResidualGenerator, ConvGenerator, PosterGenerator),
        *(LogScoreCritic, ExactCritic, BarronCritic, TableCritic),
        *(ResidualCritic, ImageCritic, ClassCritic),
    )
}
_GIVEN: dict[str, type[nn.Module]] = {}


@dataclass(frozen=True)
class NetworkConfig:
    """A network's name, or the import path of a user's class, and its options after the layout."""

    name: str
    args: dict[str, Any] = field(default_factory=dict)

    def build(self, layout: Layout, net: type[nn.Module] | None = None) -> Any:
        """Imports a user's class unless it is given, so a model file must never call this bare."""
        net = net or find_network(self.name)
        return net(layout, **self.completed(net).args)

    def completed(self, net: type[nn.Module]) -> Self:
        """With the class's defaults among the options."""
        signature = inspect.signature(net)
        try:
            signature.bind(None, **self.args)
        except TypeError as error:
            raise InputError(f"{self.name} {error}") from None
        options = signature.parameters.values()
        defaults = {each.name: each.default for each in options if each.default is not each.empty}
        return replace(self, args=defaults | self.args)


def network_name(network: str | type[nn.Module] | None) -> str | None:
    """The name under which a class is saved. It is then found even if it cannot be imported."""
    if network is None or isinstance(network, str):
        return network
    if not isinstance(network, type):
        raise InputError(f"give a network's class or its name, not a {type(network).__name__}")
    if network in BUILT_IN.values():
        return network.__name__
    _GIVEN[name := f"{network.__module__}.{network.__qualname__}"] = network
    return name


def find_network(name: str) -> type[nn.Module]:
    if known := BUILT_IN.get(name) or _GIVEN.get(name):
        return known
    if "." not in name:
        raise InputError(f"there is no network {name!r}; {suggest(name, BUILT_IN)}")
    try:
        return resolve_name(name)
    except (ImportError, AttributeError) as error:
        raise InputError(f"cannot import {name}: {error}") from None
