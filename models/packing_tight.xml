<!-- One small room with one door. -->
<mujoco model="packing_tight">
  <include file="packing_parts.xml"/>
  <statistic center="-1 0.5 0" extent="7"/>
  <visual>
    <global azimuth="90" elevation="-70"/>
  </visual>
  <worldbody>
    <geom name="west" class="wall" pos="-5.2 0.75 0.4" size="0.05 2.3 0.4"/>
    <geom name="south" class="wall" pos="-2.95 -1.5 0.4" size="2.3 0.05 0.4"/>
    <geom name="north" class="wall" pos="-2.95 3 0.4" size="2.3 0.05 0.4"/>
    <geom name="east_south" class="wall" pos="-0.7 -0.525 0.4" size="0.05 0.975 0.4"/>
    <geom name="east_north" class="wall" pos="-0.7 2.325 0.4" size="0.05 0.675 0.4"/>
    <site name="region" class="region" pos="-2.95 0.75 0" size="2.25 2.25 0.002"/>
  </worldbody>
</mujoco>
