"""Models and task files that nest too deep are refused by a stated limit."""

import pytest

from pmda_ros import InputError, load_task
from pmda_ros.document import MOST_NESTING
from pmda_ros.physics.loading.model_file import load_model, load_scene
from pmda_ros.physics.loading.nesting import MOST_DEPTH

XACRO = '<robot name="r" xmlns:xacro="http://www.ros.org/wiki/xacro">{}</robot>'
LIMIT = f"the limit of {MOST_DEPTH} "


def chain(links, kind="continuous"):
    """The first joint moves, whatever the kind of the others."""
    joint = '<joint name="j{0}" type="{2}"><parent link="l{1}"/><child link="l{0}"/><origin xyz="0 0 0.1"/></joint>'
    joints = (joint.format(link, link - 1, kind if link > 1 else "continuous") for link in range(1, links))
    return "".join(f'<link name="l{link}"/>' for link in range(links)) + "".join(joints)


def nested(tag, depth):
    return f"<{tag}>" * depth + f"</{tag}>" * depth


def mjcf(content):
    return f"<mujoco><worldbody>{content}</worldbody></mujoco>"


TOO_DEEP = {
    "just_over.urdf": f"<robot>{chain(MOST_DEPTH + 1, 'fixed')}</robot>",
    "moving.urdf": f"<robot>{chain(3000)}</robot>",
    "tags.urdf": f"<robot>{chain(2)}{nested('gazebo', 100_000)}</robot>",
    "chain.xacro": XACRO.format(chain(MOST_DEPTH + 1)),
    "tags.xacro": XACRO.format(chain(2) + nested("gazebo", 3000)),
    "just_over.xml": mjcf(nested("body", MOST_DEPTH + 1)),
    "bodies.xml": mjcf(nested("body", 100_000)),
    "defaults.xml": f"<mujoco>{nested('default', 3000)}</mujoco>",
}


@pytest.mark.parametrize("name", TOO_DEEP)
def test_a_model_that_is_too_deep_is_refused(tmp_path, name):
    (tmp_path / name).write_text(TOO_DEEP[name])
    with pytest.raises(InputError, match=f"{name}.*{LIMIT}"):
        load_model(tmp_path / name)


@pytest.mark.parametrize(
    "content",
    ['<xacro:include filename="part.xml"/>', '<xacro:macro name="m"><a><xacro:m/></a></xacro:macro><xacro:m/>'],
    ids=["included", "endless_macro"],
)
def test_what_a_xacro_expands_to_is_limited_too(tmp_path, content):
    (tmp_path / "part.xml").write_text(f"<robot>{nested('gazebo', 3000)}</robot>")
    (tmp_path / "r.xacro").write_text(XACRO.format(chain(2) + content))
    with pytest.raises(InputError, match=LIMIT):
        load_model(tmp_path / "r.xacro")


def test_a_chain_through_included_files_is_limited_too(tmp_path):
    (tmp_path / "part.xml").write_text(f"<mujoco>{nested('body', 200)}</mujoco>")
    (tmp_path / "r.xml").write_text(mjcf("<body>" * 200 + '<include file="part.xml"/>' + "</body>" * 200))
    with pytest.raises(InputError, match=LIMIT):
        load_model(tmp_path / "r.xml")


def test_a_model_at_the_limit_loads(tmp_path):
    (tmp_path / "r.urdf").write_text(f"<robot>{chain(MOST_DEPTH, 'fixed')}{nested('gazebo', MOST_DEPTH - 1)}</robot>")
    (tmp_path / "r.xml").write_text(mjcf(nested("body", MOST_DEPTH)))
    assert load_model(tmp_path / "r.urdf").nbody == load_scene(tmp_path / "r.xml").nbody == MOST_DEPTH + 1


@pytest.mark.parametrize("opening", ["[", "{a: ", "- ", "? "])
def test_a_task_file_that_is_too_deep_is_refused(tmp_path, opening):
    (tmp_path / "task.yaml").write_text(opening * 10_000)
    with pytest.raises(InputError, match=f"nested deeper than {MOST_NESTING} levels"):
        load_task(tmp_path / "task.yaml")
