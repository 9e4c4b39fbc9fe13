"""A ROS domain of one's own, so that a simulation can meet neither a real robot nor another simulation."""

import os
import random
import socket
from collections.abc import Iterator
from contextlib import contextmanager

from pmda_ros.errors import InputError

DOMAINS = range(1, 102)  # higher ones use ports that Linux hands out to other programs
DISCOVERY_SETTINGS = {"ROS_DISCOVERY_SERVER", "ROS_LOCALHOST_ONLY", "ROS_STATIC_PEERS", "ROS_SUPER_CLIENT"}


@contextmanager
def private_domain() -> Iterator[dict[str, str]]:
    """Reserve an unused domain, and yield the environment of a process that talks only there, on loopback."""
    environment = {name: value for name, value in os.environ.items() if name not in DISCOVERY_SETTINGS}
    for domain in random.sample(DOMAINS, len(DOMAINS)):
        if str(domain) == os.environ.get("ROS_DOMAIN_ID"):
            continue
        # A domain's first participant has this UDP port. The TCP port of the same number serves as our lock.
        address = ("127.0.0.1", 7410 + 250 * domain)
        with socket.socket() as lock:
            try:
                lock.bind(address)
                with socket.socket(type=socket.SOCK_DGRAM) as probe:
                    probe.bind(address)
            except OSError:
                continue
            yield {**environment, "ROS_DOMAIN_ID": str(domain), "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
            return
    raise InputError("no ROS domain is free on 127.0.0.1")
