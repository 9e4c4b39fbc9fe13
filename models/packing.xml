<!-- An entry room, a south room and a west room, with the dimensions that the authors of VOOT used. -->
<mujoco model="packing">
  <include file="packing_parts.xml"/>
  <statistic center="-2 -2.5 0" extent="10"/>
  <visual>
    <global azimuth="90" elevation="-70"/>
  </visual>
  <worldbody>
    <geom name="west" class="wall" pos="-7.4 -2.5 0.4" size="0.05 5.05 0.4"/>
    <geom name="south" class="wall" pos="-4.05 -7.5 0.4" size="3.4 0.05 0.4"/>
    <geom name="north" class="wall" pos="-4.05 2.5 0.4" size="3.4 0.05 0.4"/>
    <geom name="east_south" class="wall" pos="-0.7 -3.7 0.4" size="0.05 3.8 0.4"/>
    <geom name="east_north" class="wall" pos="-0.7 2.05 0.4" size="0.05 0.45 0.4"/>
    <geom name="partition" class="wall" pos="-1.47 -0.5 0.4" size="0.825 0.05 0.4"/>
    <geom name="inner" class="wall" pos="-4 -1.5 0.4" size="0.05 4 0.4"/>
    <site name="region" class="region" pos="-4.05 -2.5 0" size="3.35 5 0.002"/>
    <site name="entry_room" class="region" pos="-2.35 1 0" size="1.65 1.5 0.002"/>
  </worldbody>
</mujoco>
