"""Keeps a node off Fast DDS's shared memory, where one process's failure reaches the others.

A process that is killed or frozen while it writes to a queue blocks every other writer for seconds. And the successor
of a killed node can stay deaf for ever, as publishers go on writing to the dead node's queue. UDP has neither fault.
"""

from collections.abc import Mapping
from pathlib import Path

from pmda_ros.tasks.shipped import share_directory

RANGE, TRANSPORTS = "ROS_AUTOMATIC_DISCOVERY_RANGE", "FASTDDS_BUILTIN_TRANSPORTS"
PROFILES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")  # of Fast DDS 2, and of 3
LOCAL_PROFILES = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")  # read from the working directory
OTHER_DISCOVERY = ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "ROS_LOCALHOST_ONLY")


def udp_settings(environment: Mapping[str, str], middleware: str) -> dict[str, str]:
    """Return what to change in the environment. The user's own settings stand, and discovery reaches no further."""
    settings = {} if environment.get(TRANSPORTS) else {TRANSPORTS: "UDPv4"}
    local = environment.get(RANGE) == "LOCALHOST" or environment.get("ROS_LOCALHOST_ONLY") == "1"
    if not (local and "fastrtps" in middleware) or any(map(environment.get, PROFILES)):
        return settings
    # With LOCALHOST, rmw_fastrtps adds shared memory whatever is asked. So a profile takes that setting's place,
    # unless something else has a say in discovery; then the node can only decline to listen on shared memory.
    folder = share_directory() / "config" / "dds"
    profile, overruled = folder / "loopback_udp.xml", any(Path(name).exists() for name in LOCAL_PROFILES)
    if overruled or any(map(environment.get, OTHER_DISCOVERY)) or not profile.is_file():
        return settings | dict.fromkeys(PROFILES, str(folder / "listen_on_udp.xml"))
    return settings | dict.fromkeys(PROFILES, str(profile)) | {RANGE: "SYSTEM_DEFAULT"}
