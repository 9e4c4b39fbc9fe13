"""Expanding xacro. This is the only use of its private parts; setup.py bounds its version."""

from collections.abc import Mapping
from pathlib import Path
from unittest import mock
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from pmda_ros.errors import InputError
from pmda_ros.physics.loading.packages import find_package


def expand_xacro(path: Path, arguments: Mapping[str, str]) -> Element:
    import xacro
    from xacro import substitution_args

    def find(package: str) -> str:
        return str(find_package(package, path.parent))

    # xacro has no hook for $(find), and by itself sees installed packages only.
    with (
        mock.patch.object(substitution_args, "_eval_find", find),
        mock.patch.dict(substitution_args._eval_dict, find=find),
    ):
        try:
            return ElementTree.fromstring(xacro.process_file(str(path), mappings=dict(arguments)).toxml())
        except Exception as error:  # a macro's expressions can raise anything
            raise InputError(f"xacro cannot expand {path}: {' '.join(str(error).split())}") from None
