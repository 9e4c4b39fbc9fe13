"""Installs the package with pip or colcon. The name, version and credits are those of package.xml."""

from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_namespace_packages, setup

MANIFEST = {element.tag: element for element in ElementTree.parse("package.xml").getroot()}
NAME = MANIFEST["name"].text
PICTURES = ["imageio-ffmpeg>=0.6", "matplotlib>=3.6"]
TUNE = ["optuna>=5"]
BENCH = ["cma>=4", "dask[distributed]>=2025.1", "matplotlib>=3.6", "PyXAB>=0.3", "scikit-learn>=1.4", *TUNE]
GYMNASIUM = ["gymnasium>=1.0", "imageio>=2.14"]  # its MuJoCo environments import imageio
MESSAGE_PACKAGES = ["diagnostic", "geometry", "nav", "sensor", "std", "trajectory", "visualization"]


def shared_files(*folders):
    """List the files under the folders, each with its place in share/."""
    return [
        (f"share/{NAME}/{path.parent.as_posix()}", [path.as_posix()])
        for folder in folders
        for path in sorted(Path(folder).rglob("*"))
        if path.is_file() and "__pycache__" not in path.parts
    ]


setup(
    name=NAME,
    version=MANIFEST["version"].text,
    description=MANIFEST["description"].text,
    maintainer=MANIFEST["maintainer"].text,
    maintainer_email=MANIFEST["maintainer"].get("email"),
    license=MANIFEST["license"].text,
    python_requires=">=3.12",  # ROS 2 Jazzy runs on it
    packages=find_namespace_packages(include=[NAME, f"{NAME}.*"], exclude=["*.__pycache__"]),
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        *shared_files("config", "launch", "models"),
    ],
    install_requires=[
        "mujoco>=4.2,<4.3",  # compiled code calls its C API directly
        "numba>=0.68,<0.69",  # records are built on its internals
        "numpy>=1.26",
        "platformdirs>=4",
        "pycollada>=0.8",  # trimesh reads COLLADA with it
        "pydantic>=2.7,<3",
        "rich>=13",
        "ruamel.yaml>=0.18",
        "scipy>=1.11",  # Numba needs it for np.dot and np.linalg in users' cost functions
        "trimesh>=4.6",
        "xacro>=2.0,<2.3",  # $(find) is redirected through its private names
    ],
    extras_require={
        # For computers without ROS. Never install these over a sourced ROS.
        "ros": [
            "ros-jazzy-rclpy[fastrtps]>=7.1,<8",  # the executor uses its private parts
            "ros-jazzy-std-srvs",
            *(f"ros-jazzy-{package}-msgs" for package in MESSAGE_PACKAGES),
        ],
        "pictures": PICTURES,
        "bench": BENCH,
        "tune": TUNE,
        "gymnasium": GYMNASIUM,
        "test": [
            "build",
            "hypothesis",
            "mypy",
            "psutil",
            "pytest",
            "pytest-xdist",
            "ruff",
            *PICTURES,
            *BENCH,
            *GYMNASIUM,
        ],
    },
    entry_points={
        "console_scripts": [
            "pmda = pmda_ros.cli.main:main",
            "planner = pmda_ros.ros.executables:planner",
            "guard = pmda_ros.ros.executables:guard",
            "simulator = pmda_ros.ros.executables:simulator",
            "gazebo_simulator = pmda_ros.ros.executables:gazebo_simulator",
            "packing_planner = pmda_ros.ros.executables:packing_planner",
            "packing_simulator = pmda_ros.ros.executables:packing_simulator",
        ]
    },
    zip_safe=False,
)
