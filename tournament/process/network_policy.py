"""A build's access to the network, shared between the builder and the sandbox."""

from dataclasses import dataclass


@dataclass
class NetworkPolicy:
    """Applies to a build. A launch has no policy: its Internet sockets are always denied."""

    is_allowed: bool
    # Set by the sandbox when the build asks for an Internet socket, or if it can't observe that.
    was_requested: bool = False
