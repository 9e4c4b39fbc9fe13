<!-- A differential drive on velocity servos, among pillars. `person` is an obstacle that a tracker can move. -->
<mujoco model="mobile_base">
  <include file="scene.xml"/>
  <option timestep="0.005" integrator="implicitfast"/>
  <statistic center="2 0 0" extent="4.5"/>
  <visual>
    <global azimuth="90" elevation="-60"/>
  </visual>
  <!-- Wheels and casters meet only the floor; the shell covers them and meets only obstacles. -->
  <default>
    <default class="rolling">
      <geom type="sphere" contype="2" conaffinity="0" material="metal"/>
    </default>
    <default class="obstacle">
      <geom type="capsule" material="obstacle"/>
    </default>
  </default>
  <worldbody>
    <geom name="floor" type="plane" size="7 5 0.1" contype="0" conaffinity="2" material="floor"/>
    <geom name="pillar_1" class="obstacle" fromto="1.3 0.15 0 1.3 0.15 0.5" size="0.25"/>
    <geom name="pillar_2" class="obstacle" fromto="2.5 -0.75 0 2.5 -0.75 0.5" size="0.25"/>
    <geom name="pillar_3" class="obstacle" fromto="2.8 0.9 0 2.8 0.9 0.5" size="0.25"/>
    <body name="person" mocap="true" pos="2 4 0">
      <geom name="person" class="obstacle" fromto="0 0 0.1 0 0 1.4" size="0.22" material="object"/>
    </body>
    <body name="base" pos="0 0 0.08">
      <freejoint name="base"/>
      <inertial pos="-0.04 0 0" mass="12" diaginertia="0.2 0.2 0.3"/>
      <geom name="shell" type="cylinder" pos="0 0 0.05" size="0.24 0.08" material="robot"/>
      <geom name="caster" class="rolling" pos="-0.19 0 -0.05" size="0.03" condim="1" priority="1"/>
      <geom name="skid" class="rolling" pos="0.19 0 -0.045" size="0.03" condim="1" priority="1"/>
      <site name="nose" pos="0.2 0 0.13" size="0.035" material="object"/>
      <body name="left_wheel" pos="0 0.17 0">
        <joint name="left_wheel_joint" axis="0 1 0" armature="0.01"/>
        <geom name="left_wheel" class="rolling" size="0.08" mass="0.5"/>
      </body>
      <body name="right_wheel" pos="0 -0.17 0">
        <joint name="right_wheel_joint" axis="0 1 0" armature="0.01"/>
        <geom name="right_wheel" class="rolling" size="0.08" mass="0.5"/>
      </body>
    </body>
  </worldbody>
  <actuator>
    <velocity joint="left_wheel_joint" kv="2" ctrlrange="-12 12"/>
    <velocity joint="right_wheel_joint" kv="2" ctrlrange="-12 12"/>
  </actuator>
</mujoco>
