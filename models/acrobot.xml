<!-- Two links with a motor at the elbow only. Both angles are 0 when upright. -->
<mujoco model="acrobot">
  <include file="scene.xml"/>
  <compiler angle="radian"/>
  <option timestep="0.002" integrator="implicitfast">
    <flag contact="disable"/>
  </option>
  <statistic center="0 0 2.2" extent="4.2"/>
  <visual>
    <global azimuth="90" elevation="-5"/>
  </visual>
  <default>
    <geom type="capsule" contype="0" conaffinity="0"/>
    <joint axis="0 1 0" damping="0.05"/>
  </default>
  <worldbody>
    <geom name="floor" type="plane" size="4 3 0.1" material="floor"/>
    <geom name="bar" fromto="0 -0.3 2.2 0 0.3 2.2" size="0.04" material="metal"/>
    <body name="upper" pos="0 0 2.2">
      <joint name="shoulder"/>
      <geom name="upper" fromto="0 0 0 0 0 0.6" size="0.04" mass="1" material="robot"/>
      <body name="lower" pos="0 0 0.6">
        <joint name="elbow"/>
        <geom name="lower" fromto="0 0 0 0 0 1.2" size="0.04" mass="1" material="object"/>
        <site name="tip" pos="0 0 1.2" size="0.05" material="object"/>
      </body>
    </body>
  </worldbody>
  <actuator>
    <motor joint="elbow" gear="12" ctrlrange="-1 1"/>
  </actuator>
  <sensor>
    <subtreecom name="centre" body="upper"/>
    <subtreelinvel name="drift" body="upper"/>
    <subtreeangmom name="spin" body="upper"/>
    <e_potential name="potential"/>
    <e_kinetic name="kinetic"/>
  </sensor>
  <keyframe>
    <key name="hanging" qpos="3.14159265 0"/>
  </keyframe>
</mujoco>
