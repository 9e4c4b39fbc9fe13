<!-- The light, sky and materials that the shipped models share. -->
<mujocoinclude>
  <visual>
    <global offwidth="1280" offheight="960"/>
    <headlight ambient="0.45 0.45 0.45" diffuse="0.5 0.5 0.5" specular="0 0 0"/>
  </visual>
  <asset>
    <texture type="skybox" builtin="flat" rgb1="0.93 0.95 0.98" rgb2="0.93 0.95 0.98" width="8" height="48"/>
    <texture name="tiles" type="2d" builtin="checker" rgb1="0.82 0.84 0.87" rgb2="0.76 0.78 0.82" width="16" height="16"/>
    <material name="floor" texture="tiles" texrepeat="2 2" texuniform="true"/>
    <material name="robot" rgba="0.25 0.47 0.75 1"/>
    <material name="metal" rgba="0.62 0.65 0.7 1"/>
    <material name="object" rgba="0.95 0.65 0.2 1"/>
    <material name="obstacle" rgba="0.8 0.35 0.3 1"/>
  </asset>
  <worldbody>
    <light pos="1 -2 4" dir="-0.2 0.4 -1" directional="true" diffuse="0.3 0.3 0.3" castshadow="false"/>
  </worldbody>
</mujocoinclude>
