<?xml version="1.0"?>
<!-- A three-joint arm with a two-finger gripper, written as ROS descriptions are. -->
<robot name="desk_arm" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:arg name="forearm" default="0.25"/>
  <xacro:include filename="$(find desk_arm)/urdf/parts.xacro"/>

  <link name="base_link">
    <visual><geometry><mesh filename="package://desk_arm/meshes/not_shipped.dae"/></geometry></visual>
    <collision><geometry><mesh filename="package://desk_arm/meshes/foot.obj" scale="0.001 0.001 0.001"/></geometry></collision>
  </link>
  <xacro:rod name="column" length="0.1" mass="1"/>
  <xacro:rod name="upper_arm" length="0.3" mass="1"/>
  <xacro:rod name="forearm" length="$(arg forearm)" mass="0.5"/>
  <link name="tool0"/>

  <joint name="turn" type="continuous">
    <parent link="base_link"/><child link="column"/>
    <origin xyz="0 0 0.04"/><axis xyz="0 0 1"/>
    <limit effort="20" velocity="2"/>
  </joint>
  <joint name="shoulder" type="revolute">
    <parent link="column"/><child link="upper_arm"/>
    <origin xyz="0 0 0.1"/><axis xyz="0 1 0"/>
    <limit lower="-1.5" upper="1.5" effort="30" velocity="1.5"/>
  </joint>
  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/><child link="forearm"/>
    <origin xyz="0 0 0.3"/><axis xyz="0 1 0"/>
    <limit lower="0.2" upper="2.4" effort="15" velocity="2.5"/>
  </joint>
  <joint name="flange" type="fixed">
    <parent link="forearm"/><child link="tool0"/>
    <origin xyz="0 0 $(arg forearm)"/>
  </joint>

  <xacro:finger name="left" y="0.015"><dynamics damping="1"/></xacro:finger>
  <xacro:finger name="right" y="-0.015"><mimic joint="left" multiplier="-1"/></xacro:finger>
</robot>
