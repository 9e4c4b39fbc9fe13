"""The limit on how deep a model may nest. Its readers recurse, and some take time that grows with the square."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from xml.etree.ElementTree import Element

import mujoco

MOST_DEPTH = 300  # of tags within tags, and of links or bodies in one chain
DEEP_TAGS = f"its tags nest deeper than the limit of {MOST_DEPTH} levels"
LONG_CHAIN = f"it chains more than the limit of {MOST_DEPTH} links, one on another"


def check_tags(root: Element) -> None:
    if _too_deep([root], iter):
        raise ValueError(DEEP_TAGS)


def check_links(robot: Element) -> None:
    """For a URDF, whose links are all at one level of the file."""
    children = defaultdict(list)
    for joint in robot.findall("joint"):
        parent, child = joint.find("parent"), joint.find("child")
        if parent is not None and child is not None:
            children[parent.get("link")].append(child.get("link"))
    # A loop is refused in its own words by the URDF reader, so each link is followed once.
    roots = children.keys() - {link for links in children.values() for link in links}
    if _too_deep(roots, lambda link: children.pop(link, [])):
        raise ValueError(LONG_CHAIN)


def check_bodies(spec: mujoco.MjSpec) -> None:
    """For MJCF, in which included files make chains that no one file shows."""
    if _too_deep(spec.worldbody.bodies, lambda body: body.bodies):
        raise ValueError(LONG_CHAIN)


def _too_deep[Node](roots: Iterable[Node], children: Callable[[Node], Iterable[Node]]) -> bool:
    level = list(roots)
    for _ in range(MOST_DEPTH):
        level = [child for node in level for child in children(node)]
    return bool(level)
