"""Delivery strategies: how cases reach a program, and how launch outcomes map back to cases."""

from tournament.core.kind import Delivery, Kind
from tournament.engine.delivery.launch_per_case import PerCaseDelivery
from tournament.engine.delivery.strategy import DeliveryStrategy
from tournament.engine.delivery.stream import StreamDelivery

__all__ = ["DeliveryStrategy", "get_delivery_strategy"]

_BUILT_IN_STRATEGIES: dict[object, DeliveryStrategy] = {
    Delivery.LAUNCH_PER_CASE: PerCaseDelivery(),
    Delivery.STREAM: StreamDelivery(),
}


def get_delivery_strategy(kind: Kind) -> DeliveryStrategy:
    """Return the built-in strategy that `kind.delivery` names, or the kind's own strategy."""
    delivery = kind.delivery
    if isinstance(delivery, Delivery):
        return _BUILT_IN_STRATEGIES[delivery]
    if isinstance(delivery, DeliveryStrategy):
        return delivery
    raise TypeError(
        f"{type(kind).__name__}.delivery must be a Delivery or a DeliveryStrategy, not {delivery!r}"
    )
