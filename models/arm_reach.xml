<!--
  A six-joint arm in primitive geoms. Link lengths (the DH table), masses, centres of mass, joint ranges, torques and
  speeds are those that Universal Robots publishes for the UR5e. Joints and links have its ROS description's names, zero
  positions and frames, and base_link lies on the world. Shapes, rotational inertias and servo gains are estimates.
-->
<mujoco model="arm_reach">
  <include file="scene.xml"/>
  <compiler angle="radian"/>
  <option timestep="0.002" integrator="implicitfast"/>
  <statistic center="0.3 0 0.28" extent="0.85"/>
  <visual>
    <global azimuth="180" elevation="-52"/>
  </visual>
  <default>
    <geom type="capsule" material="metal"/>
    <joint axis="0 0 1" range="-6.2832 6.2832" actuatorgravcomp="true"/>
    <position inheritrange="1"/>
    <default class="large">
      <joint armature="1.0" damping="2" actuatorfrcrange="-150 150"/>
      <position kp="8000" kv="400"/>
    </default>
    <default class="small">
      <joint armature="0.2" damping="0.5" actuatorfrcrange="-28 28"/>
      <position kp="1000" kv="40"/>
    </default>
  </default>
  <worldbody>
    <geom name="floor" type="plane" size="1.5 1.5 0.1" material="floor"/>
    <geom name="obstacle" fromto="0.55 0 0 0.55 0 0.36" size="0.07" material="obstacle"/>
    <body name="base_link">
      <body name="base_link_inertia" quat="0 0 0 1">
        <geom name="base" type="cylinder" fromto="0 0 0 0 0 0.1" size="0.075"/>
        <body name="shoulder_link" pos="0 0 0.1625" gravcomp="1">
          <inertial pos="0 -0.00193 -0.02561" mass="3.761" diaginertia="0.0103 0.0103 0.0067"/>
          <joint name="shoulder_pan_joint" class="large"/>
          <geom name="shoulder" fromto="0 0 0 0 -0.138 0" size="0.062" material="robot"/>
          <body name="upper_arm_link" euler="1.5707963 0 0" gravcomp="1">
            <inertial pos="-0.2125 0 0.11336" mass="8.058" diaginertia="0.0151 0.134 0.134"/>
            <joint name="shoulder_lift_joint" class="large"/>
            <geom name="upper_arm" fromto="-0.05 0 0.138 -0.425 0 0.138" size="0.05"/>
            <body name="forearm_link" pos="-0.425 0 0" gravcomp="1">
              <inertial pos="-0.2422 0 0.0265" mass="2.846" diaginertia="0.0041 0.0312 0.0312"/>
              <joint name="elbow_joint" class="large" range="-3.1416 3.1416"/>
              <geom name="elbow" fromto="0 0 0.01 0 0 0.138" size="0.055" material="robot"/>
              <geom name="forearm" fromto="0 0 0.007 -0.3922 0 0.007" size="0.04"/>
              <body name="wrist_1_link" pos="-0.3922 0 0.1333" gravcomp="1">
                <inertial pos="0 -0.01634 -0.0018" mass="1.37" diaginertia="0.0026 0.0022 0.0026"/>
                <joint name="wrist_1_joint" class="small"/>
                <geom name="wrist_1" fromto="0 0 -0.11 0 0 0" size="0.04" material="robot"/>
                <body name="wrist_2_link" pos="0 -0.0997 0" euler="1.5707963 0 0" gravcomp="1">
                  <inertial pos="0 0.01634 -0.0018" mass="1.3" diaginertia="0.0026 0.0022 0.0026"/>
                  <joint name="wrist_2_joint" class="small"/>
                  <geom name="wrist_2" fromto="0 0 -0.06 0 0 0" size="0.038" material="robot"/>
                  <body name="wrist_3_link" pos="0 0.0996 0" euler="-1.5707963 0 0" gravcomp="1">
                    <inertial pos="0 0 -0.001159" mass="0.365" diaginertia="0.0002 0.0002 0.0003"/>
                    <joint name="wrist_3_joint" class="small"/>
                    <geom name="wrist_3" fromto="0 0 -0.07 0 0 -0.033" size="0.033"/>
                    <site name="tool" size="0.012" material="object"/>
                  </body>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <position name="shoulder_pan" joint="shoulder_pan_joint" class="large"/>
    <position name="shoulder_lift" joint="shoulder_lift_joint" class="large"/>
    <position name="elbow" joint="elbow_joint" class="large"/>
    <position name="wrist_1" joint="wrist_1_joint" class="small"/>
    <position name="wrist_2" joint="wrist_2_joint" class="small"/>
    <position name="wrist_3" joint="wrist_3_joint" class="small"/>
  </actuator>
  <custom>
    <numeric name="max_velocity/shoulder_pan_joint" data="3.1416"/>
    <numeric name="max_velocity/shoulder_lift_joint" data="3.1416"/>
    <numeric name="max_velocity/elbow_joint" data="3.1416"/>
    <numeric name="max_velocity/wrist_1_joint" data="3.1416"/>
    <numeric name="max_velocity/wrist_2_joint" data="3.1416"/>
    <numeric name="max_velocity/wrist_3_joint" data="3.1416"/>
  </custom>
  <keyframe>
    <key name="beside" qpos="-1.0 -1.25 1.85 -2.17 -1.57 0" ctrl="-1.0 -1.25 1.85 -2.17 -1.57 0"/>
  </keyframe>
</mujoco>
