<!-- A round pusher on two position servos, and a puck that lies free on the table. -->
<mujoco model="push">
  <include file="scene.xml"/>
  <option timestep="0.004" integrator="implicitfast"/>
  <statistic center="-0.08 0.08 0" extent="0.55"/>
  <visual>
    <global azimuth="90" elevation="-55"/>
  </visual>
  <worldbody>
    <geom name="table" type="plane" size="0.7 0.7 0.1" material="floor" friction="0.3"/>
    <body name="pusher" pos="0 0 0.035">
      <joint name="pusher_x" type="slide" axis="1 0 0" range="-0.6 0.6"/>
      <joint name="pusher_y" type="slide" axis="0 1 0" range="-0.6 0.6"/>
      <geom name="pusher" type="sphere" size="0.025" mass="1" friction="0.1" material="robot"/>
      <geom type="cylinder" fromto="0 0 0 0 0 0.2" size="0.008" mass="0" contype="0" conaffinity="0" material="metal"/>
    </body>
    <body name="puck" pos="0.1 0.1 0.03">
      <freejoint name="puck"/>
      <geom name="puck" type="cylinder" size="0.06 0.03" mass="0.3" friction="0.1" material="object"/>
    </body>
  </worldbody>
  <actuator>
    <position joint="pusher_x" kp="400" kv="40" inheritrange="1"/>
    <position joint="pusher_y" kp="400" kv="40" inheritrange="1"/>
  </actuator>
</mujoco>
