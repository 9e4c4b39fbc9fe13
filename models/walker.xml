<!-- A planar biped with a motor at each hip, knee and ankle. Three unpowered joints hold it in its plane. -->
<mujoco model="walker">
  <include file="scene.xml"/>
  <compiler angle="radian"/>
  <option timestep="0.004" integrator="implicitfast"/>
  <statistic center="1.5 0 0.7" extent="3.6"/>
  <visual>
    <global azimuth="90" elevation="-10"/>
  </visual>
  <default>
    <geom type="capsule" contype="1" conaffinity="0" friction="0.9" material="robot"/>
    <joint axis="0 1 0"/>
    <motor ctrlrange="-1 1"/>
    <default class="leg">
      <joint armature="0.05" damping="1"/>
    </default>
  </default>
  <worldbody>
    <geom name="floor" type="plane" size="12 2 0.1" conaffinity="1" material="floor"/>
    <body name="torso" pos="0 0 1.09">
      <joint name="forward" type="slide" axis="1 0 0"/>
      <joint name="upward" type="slide" axis="0 0 1"/>
      <joint name="pitch"/>
      <geom name="torso" fromto="0 0 -0.22 0 0 0.22" size="0.08" mass="10"/>
      <body name="left_thigh" pos="0 0.07 -0.25" childclass="leg">
        <joint name="left_hip" range="-1.1 0.5"/>
        <geom name="left_thigh" fromto="0 0 0 0 0 -0.4" size="0.045" mass="3" material="metal"/>
        <body name="left_shin" pos="0 0 -0.4">
          <joint name="left_knee" range="0 1.2"/>
          <geom name="left_shin" fromto="0 0 0 0 0 -0.36" size="0.035" mass="2" material="metal"/>
          <body name="left_foot" pos="0 0 -0.38">
            <joint name="left_ankle" range="-0.7 0.7"/>
            <geom name="left_foot" fromto="-0.07 0 -0.03 0.15 0 -0.03" size="0.03" mass="1" material="metal"/>
          </body>
        </body>
      </body>
      <body name="right_thigh" pos="0 -0.07 -0.25" childclass="leg">
        <joint name="right_hip" range="-1.1 0.5"/>
        <geom name="right_thigh" fromto="0 0 0 0 0 -0.4" size="0.045" mass="3"/>
        <body name="right_shin" pos="0 0 -0.4">
          <joint name="right_knee" range="0 1.2"/>
          <geom name="right_shin" fromto="0 0 0 0 0 -0.36" size="0.035" mass="2"/>
          <body name="right_foot" pos="0 0 -0.38">
            <joint name="right_ankle" range="-0.7 0.7"/>
            <geom name="right_foot" fromto="-0.07 0 -0.03 0.15 0 -0.03" size="0.03" mass="1"/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <motor joint="left_hip" gear="120"/>
    <motor joint="left_knee" gear="110"/>
    <motor joint="left_ankle" gear="50"/>
    <motor joint="right_hip" gear="120"/>
    <motor joint="right_knee" gear="110"/>
    <motor joint="right_ankle" gear="50"/>
  </actuator>
</mujoco>
