<!-- The floor, the carrier and twenty boxes that wait in a store. A box's x axis is its depth. -->
<mujocoinclude>
  <include file="scene.xml"/>
  <option timestep="0.01" integrator="implicitfast"/>
  <default>
    <default class="wall"><geom type="box" material="metal"/></default>
    <default class="box"><geom type="box" density="50" material="object"/></default>
    <default class="region"><site type="box" rgba="0.3 0.7 0.4 0.12"/></default>
  </default>
  <worldbody>
    <geom name="floor" type="plane" size="12 12 0.1" material="floor"/>
    <!-- An omnidirectional base the size of a PR2's, facing the entrance. -->
    <body name="carrier" pos="0 1.05 0.17" euler="0 0 180">
      <joint name="carrier_x" type="slide" axis="-1 0 0"/>
      <joint name="carrier_y" type="slide" axis="0 -1 0"/>
      <joint name="carrier_yaw" axis="0 0 1"/>
      <geom name="carrier" type="box" size="0.335 0.335 0.15" mass="60" material="robot"/>
      <geom name="mast" type="box" pos="0.28 0 0.35" size="0.05 0.2 0.2" mass="5" material="robot"/>
    </body>
    <body name="box1" pos="2.2 1.8 0.2"><freejoint/><geom class="box" size="0.350 0.326 0.2"/></body>
    <body name="box2" pos="3.1 1.8 0.2"><freejoint/><geom class="box" size="0.350 0.348 0.2"/></body>
    <body name="box3" pos="4.0 1.8 0.2"><freejoint/><geom class="box" size="0.297 0.207 0.2"/></body>
    <body name="box4" pos="4.9 1.8 0.2"><freejoint/><geom class="box" size="0.271 0.216 0.2"/></body>
    <body name="box5" pos="2.2 0.9 0.2"><freejoint/><geom class="box" size="0.270 0.241 0.2"/></body>
    <body name="box6" pos="3.1 0.9 0.2"><freejoint/><geom class="box" size="0.251 0.227 0.2"/></body>
    <body name="box7" pos="4.0 0.9 0.2"><freejoint/><geom class="box" size="0.277 0.238 0.2"/></body>
    <body name="box8" pos="4.9 0.9 0.2"><freejoint/><geom class="box" size="0.289 0.216 0.2"/></body>
    <body name="box9" pos="2.2 0.0 0.2"><freejoint/><geom class="box" size="0.273 0.215 0.2"/></body>
    <body name="box10" pos="3.1 0.0 0.2"><freejoint/><geom class="box" size="0.270 0.207 0.2"/></body>
    <body name="box11" pos="4.0 0.0 0.2"><freejoint/><geom class="box" size="0.263 0.210 0.2"/></body>
    <body name="box12" pos="4.9 0.0 0.2"><freejoint/><geom class="box" size="0.264 0.238 0.2"/></body>
    <body name="box13" pos="2.2 -0.9 0.2"><freejoint/><geom class="box" size="0.299 0.224 0.2"/></body>
    <body name="box14" pos="3.1 -0.9 0.2"><freejoint/><geom class="box" size="0.286 0.248 0.2"/></body>
    <body name="box15" pos="4.0 -0.9 0.2"><freejoint/><geom class="box" size="0.264 0.227 0.2"/></body>
    <body name="box16" pos="4.9 -0.9 0.2"><freejoint/><geom class="box" size="0.298 0.208 0.2"/></body>
    <body name="box17" pos="2.2 -1.8 0.2"><freejoint/><geom class="box" size="0.256 0.226 0.2"/></body>
    <body name="box18" pos="3.1 -1.8 0.2"><freejoint/><geom class="box" size="0.289 0.231 0.2"/></body>
    <body name="box19" pos="4.0 -1.8 0.2"><freejoint/><geom class="box" size="0.296 0.231 0.2"/></body>
    <body name="box20" pos="4.9 -1.8 0.2"><freejoint/><geom class="box" size="0.276 0.202 0.2"/></body>
  </worldbody>
</mujocoinclude>
