"""A URDF's meshes, read by trimesh: MuJoCo reads no COLLADA, and only the first object of an OBJ file."""

import logging
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import mujoco
import numpy as np

from pmda_ros.errors import InputError
from pmda_ros.physics.loading.packages import resolve_path

logger = logging.getLogger(__name__)


def keep_visuals(robot: Element) -> None:
    """MuJoCo drops them while it parses, so the file itself has to say this."""
    holder = robot
    for tag in ("mujoco", "compiler"):
        found = holder.find(tag)
        holder = ElementTree.SubElement(holder, tag) if found is None else found
    holder.set("discardvisual", "false")


class MeshLibrary:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._meshes: dict[str, Any] = {}  # by the file name that MuJoCo is told

    def take_from(self, link: Element) -> None:
        """Read a link's meshes. It is drawn as it collides; only a link that does not collide keeps its visuals."""
        name, collisions = link.get("name"), link.findall("collision")
        for visual in link.findall("visual"):
            if collisions or not self._try_visual(visual, name):
                link.remove(visual)
        for collision in collisions:
            try:
                self._take(collision)
            except InputError as error:
                raise InputError(f"the collision mesh of link {name!r}: {error}") from None

    def _try_visual(self, visual: Element, link: str | None) -> bool:
        visual[:] = [part for part in visual if part.find("texture") is None]
        visual.attrib.clear()  # its name might be a link's, and hide that from the task file
        # No other tool checks visuals, so many are flat or incomplete. Such a one must not cost the whole model.
        alone = Element("robot", name="alone")
        ElementTree.SubElement(alone, "link", name="alone").append(visual)
        keep_visuals(alone)
        try:
            self._take(visual)
            spec = mujoco.MjSpec.from_string(ElementTree.tostring(alone, encoding="unicode"))
            self.give_to(spec)
            spec.compile()
        except (InputError, ValueError) as error:
            logger.warning("left out a visual shape of link %s: %s", link, " ".join(str(error).split()))
            return False
        return True

    def _take(self, shape: Element) -> None:
        for element in shape.findall("geometry/mesh"):
            path = resolve_path(element.get("filename", ""), self._folder)
            alias = f"{path.stem}_{len(self._meshes)}.stl"
            self._meshes[alias] = _read(path)
            element.set("filename", alias)

    def give_to(self, spec: mujoco.MjSpec) -> None:
        for mesh in spec.meshes:
            source = self._meshes[Path(mesh.file).name]
            mesh.file = ""
            mesh.uservert, mesh.userface = source.vertices.ravel(), source.faces.ravel()
            mesh.inertia = mujoco.mjtMeshInertia.mjMESH_INERTIA_CONVEX  # the others need a closed surface


def _read(path: Path) -> Any:
    import trimesh

    if not path.is_file():
        raise InputError(f"{path} does not exist")
    try:
        scene = trimesh.load_scene(path, skip_materials=True)
        mesh = (scene.convert_units("meters") if scene.units else scene).to_mesh()
    except Exception as error:  # each format's reader has errors of its own
        raise InputError(f"cannot read {path} ({error}); convert it to STL") from None
    if len(mesh.faces) == 0 or np.linalg.matrix_rank(mesh.vertices - mesh.vertices[0]) < 3:
        raise InputError(f"{path} holds no solid shape")
    return trimesh.Trimesh(mesh.vertices, mesh.faces)  # merges the vertices that faces share
