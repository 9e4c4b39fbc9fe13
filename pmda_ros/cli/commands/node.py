"""pmda node: the planner node alone."""

from pmda_ros.ros.executables import planner


def main(argv: list[str]) -> int:
    return planner(argv)
