"""A bad packing file or scene gives one message that names the cause."""

import pytest
from packing_scenes import JOINTS, block, packing, room, scene, site, write_packing

from pmda_ros import InputError, load_task
from pmda_ros.cli.main import main

GOOD = scene()
BOX = '<geom type="box" density="50"'


def refusal(capfd, *arguments):
    assert main(list(map(str, arguments))) == 2
    output, message = capfd.readouterr()
    assert (output, message.count("\n")) == ("", 1)
    return message


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"model": "lost.xml"}, "lost.xml does not exist"),
        ({"boxes": "crate*"}, "room.yaml:3: boxes: unknown body 'crate*'"),
        ({"boxes": []}, "boxes: should not be empty"),
        ({"boxes": ["box1", "box*"]}, "box1 is listed twice"),
        ({"boxes": "carrier", "carrier": "box1"}, "with a free joint"),
        ({"carrier": "carier"}, "nearest first: carrier"),
        ({"carrier": "box1"}, "two slide joints and then a hinge"),
        ({"region": "hall"}, "unknown site 'hall'"),
        ({"regions": {"box9": "region"}}, "unknown box 'box9'"),
        ({"regions": {"box1": "hall"}}, "regions.box1: unknown site 'hall'"),
        ({"hold_distance": 0.3}, "should exceed 0.490"),
        ({"margin": 0}, "margin: should be greater"),
        ({"margn": 0.1}, "nearest first: margin"),
        ({"reward": "linear"}, "inverse"),
        ({"r_min": 1}, "r_min: should be less"),
        ({"planner": "vot"}, "nearest first: voot"),
    ],
)
def test_a_bad_key(tmp_path, capfd, keys, words):
    assert words in refusal(capfd, "run", write_packing(tmp_path, **keys))


BAD_SCENES = {
    "cannot load": GOOD[:-5],
    "should be an upright box": GOOD.replace('name="region" type="box"', 'name="region" type="cylinder"'),
    "box1 has no geom that collides": GOOD.replace(BOX, f'{BOX} contype="0" conaffinity="0"'),
    "z axis of box2 should point up": GOOD.replace('name="box2"', 'name="box2" euler="0.5 0 0"'),
    "two slide joints and then a hinge": GOOD.replace(JOINTS, ""),
    "the plane side is not level": scene(room() + '<geom name="side" type="plane" size="1 1 1" zaxis="1 0 0"/>'),
    "raise resolution": scene(site(0, 300, 200, 200)),
    "2001 obstacles are over the limit": scene(
        site(4, 0, 2, 2) + "".join(block(n, 9, n, 0.1, 0.1) for n in range(2001))
    ),
}


@pytest.mark.parametrize("words", BAD_SCENES)
def test_a_bad_scene(tmp_path, capfd, words):
    assert words in refusal(capfd, "check", write_packing(tmp_path, BAD_SCENES[words]))


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("run packing --steps 10", "use --simulations"),
        ("run packing --seconds 10", "--seconds"),
        ("run packing --speed 2", "--speed"),
        ("run packing --simulations 0", "--simulations: should be greater"),
        ("run packing --set sim.speed=2", "starts no nodes"),
        ("run packing --plot floor.txt", "should end in .png"),
        ("sim packing --speed -1", "--speed: should be greater"),
        ("run cartpole --simulations 10", "--simulations is for packing"),
        ("sim cartpole --speed 2", "--speed is for packing"),
    ],
)
def test_an_option_that_makes_no_sense(capfd, command, words):
    assert words in refusal(capfd, *command.split())


def test_the_loader_of_control_tasks_says_what_to_use():
    with pytest.raises(InputError, match=r"is a packing task.*packing_planner.*load_packing"):
        load_task("packing")


def test_a_pattern_keeps_the_order_of_the_model_and_a_list_its_own(tmp_path):
    xml = scene(boxes=[(0.2, 0.2)] * 11)
    assert packing(tmp_path, xml).box_names == [f"box{n}" for n in range(1, 12)]
    assert packing(tmp_path, xml, boxes=["box3", "box1*"]).box_names == ["box3", "box1", "box10", "box11"]
