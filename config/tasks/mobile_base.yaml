# Drive between pillars to a goal four metres away.
model: ../../models/mobile_base.xml
horizon: 2.5
period: 0.05
costs:
  arrive: {position: base, index: [0, 1], target: [4, 0.3], norm: smooth_l2, smoothing: 0.1}
  gentle: {ctrl: all, weight: 0.001}
goal: arrive
success: {arrive: 0.1}
allow_contact: [[floor, base]]
contact_margin: 0.15
seconds: 10
robot: {max_acceleration: 25, world_frame: odom}   # rad/s² of the wheels: 2 m/s²
