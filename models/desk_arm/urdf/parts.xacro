<?xml version="1.0"?>
<robot xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:macro name="rod" params="name length mass radius:=0.025">
    <link name="${name}">
      <inertial>
        <origin xyz="0 0 ${length / 2}"/>
        <mass value="${mass}"/>
        <inertia ixx="${mass * length**2 / 12}" iyy="${mass * length**2 / 12}" izz="${mass * radius**2 / 2}"
                 ixy="0" ixz="0" iyz="0"/>
      </inertial>
      <collision>
        <origin xyz="0 0 ${length / 2}"/>
        <geometry><cylinder radius="${radius}" length="${length}"/></geometry>
      </collision>
    </link>
  </xacro:macro>

  <xacro:macro name="finger" params="name y *extra">
    <xacro:rod name="${name}_finger" length="0.05" mass="0.05" radius="0.005"/>
    <joint name="${name}" type="prismatic">
      <parent link="tool0"/><child link="${name}_finger"/>
      <origin xyz="0 ${y} 0"/><axis xyz="0 1 0"/>
      <limit lower="0" upper="0.02" effort="10" velocity="0.1"/>
      <xacro:insert_block name="extra"/>
    </joint>
  </xacro:macro>
</robot>
