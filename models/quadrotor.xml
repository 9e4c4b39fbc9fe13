<!-- A one-kilogram quadrotor. Each control is a rotor's thrust in newtons; a rotor also twists the body. -->
<mujoco model="quadrotor">
  <include file="scene.xml"/>
  <option timestep="0.002" integrator="implicitfast" density="1.2"/>
  <statistic center="1 0.4 1" extent="3"/>
  <visual>
    <global azimuth="110" elevation="-20"/>
  </visual>
  <default>
    <default class="part">
      <geom contype="0" conaffinity="0" material="metal"/>
    </default>
    <site type="cylinder" size="0.09 0.004" material="object"/>
    <motor ctrlrange="0 6"/>
  </default>
  <worldbody>
    <geom name="floor" type="plane" size="5 5 0.1" material="floor"/>
    <geom name="mast" type="capsule" fromto="1 0.4 0 1 0.4 2.2" size="0.12" material="obstacle"/>
    <body name="drone" pos="0 0 0.5">
      <freejoint name="drone"/>
      <inertial pos="0 0 0" mass="1" diaginertia="0.008 0.008 0.014"/>
      <geom name="envelope" type="sphere" size="0.27" group="3"/>
      <geom class="part" type="box" size="0.06 0.04 0.025" material="robot"/>
      <geom class="part" type="capsule" fromto="0.12 0.12 0 -0.12 -0.12 0" size="0.01"/>
      <geom class="part" type="capsule" fromto="0.12 -0.12 0 -0.12 0.12 0" size="0.01"/>
      <site name="front_left" pos="0.12 0.12 0.02"/>
      <site name="front_right" pos="0.12 -0.12 0.02"/>
      <site name="rear_left" pos="-0.12 0.12 0.02"/>
      <site name="rear_right" pos="-0.12 -0.12 0.02"/>
    </body>
  </worldbody>
  <actuator>
    <motor name="front_left" site="front_left" gear="0 0 1 0 0 0.02"/>
    <motor name="front_right" site="front_right" gear="0 0 1 0 0 -0.02"/>
    <motor name="rear_left" site="rear_left" gear="0 0 1 0 0 -0.02"/>
    <motor name="rear_right" site="rear_right" gear="0 0 1 0 0 0.02"/>
  </actuator>
</mujoco>
