"""pmda guard: the guard node alone."""

from pmda_ros.ros.executables import guard


def main(argv: list[str]) -> int:
    return guard(argv)
