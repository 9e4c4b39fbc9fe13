"""Keeps a node off Fast DDS's shared memory, on which the successor of a killed node can stay deaf for ever.

The successor replaces the dead node's queue with one of the same name. A publisher lets go of the old queue only
if its reader died while waiting or processing, and otherwise goes on writing to it. A UDP port dies with its process.
"""

from collections.abc import Mapping

from pmda_ros.tasks.shipped import share_directory

TRANSPORTS = "FASTDDS_BUILTIN_TRANSPORTS"
PROFILES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")  # of Fast DDS 2, and of 3


def udp_settings(environment: Mapping[str, str]) -> dict[str, str]:
    """Return what to add to the environment. The user's own settings stand, and discovery is not touched."""
    settings = {} if environment.get(TRANSPORTS) else {TRANSPORTS: "UDPv4"}
    local = environment.get("ROS_AUTOMATIC_DISCOVERY_RANGE") == "LOCALHOST"
    if (local or environment.get("ROS_LOCALHOST_ONLY") == "1") and not any(map(environment.get, PROFILES)):
        # Here rmw_fastrtps adds shared memory whatever is asked, so the node can only decline to listen on it.
        settings |= dict.fromkeys(PROFILES, str(share_directory() / "config" / "dds" / "listen_on_udp.xml"))
    return settings
