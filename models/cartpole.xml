<!-- A pole on a force-driven cart. The pole's angle is 0 when upright. -->
<mujoco model="cartpole">
  <include file="scene.xml"/>
  <compiler angle="radian"/>
  <option timestep="0.002" integrator="implicitfast">
    <flag contact="disable"/>
  </option>
  <statistic center="0 0 1" extent="2.4"/>
  <visual>
    <global azimuth="90" elevation="-10"/>
  </visual>
  <default>
    <geom contype="0" conaffinity="0"/>
  </default>
  <worldbody>
    <geom name="floor" type="plane" size="4 2 0.1" material="floor"/>
    <geom name="rail" type="cylinder" fromto="-2.1 0 1 2.1 0 1" size="0.015" material="metal"/>
    <body name="cart" pos="0 0 1">
      <joint name="slider" type="slide" axis="1 0 0" range="-2 2" damping="0.1"/>
      <geom name="cart" type="box" size="0.15 0.08 0.06" mass="1" material="robot"/>
      <body name="pole" pos="0 -0.11 0">
        <joint name="hinge" type="hinge" axis="0 1 0" damping="0.002"/>
        <geom name="pole" type="cylinder" fromto="0 0 0 0 0 0.8" size="0.02" mass="0.2" material="object"/>
        <site name="tip" pos="0 0 0.8" size="0.025" material="object"/>
      </body>
    </body>
  </worldbody>
  <actuator>
    <motor name="push" joint="slider" gear="15" ctrlrange="-1 1"/>
  </actuator>
  <keyframe>
    <key name="hanging" qpos="0 3.14159265"/>
  </keyframe>
</mujoco>
