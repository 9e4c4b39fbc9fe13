# A differential base under diff_drive_controller. Not tried on a physical robot.
# The model has demo pillars, and they are the only obstacles that are known: scans and costmaps are not read.
model: ../../../models/mobile_base.xml
horizon: 2.5
period: 0.05
costs:
  arrive: {position: base, index: [0, 1], target: [0.7, -0.4], norm: smooth_l2, smoothing: 0.1}
  gentle: {ctrl: all, weight: 0.001}
goal: arrive
success: {arrive: 0.1}
allow_contact: [[floor, base]]
contact_margin: 0.15
seconds: 10
robot:
  command: twist
  joints: [left_wheel_joint, right_wheel_joint]
  world_frame: odom
  speed_scale: 0.2
  max_velocity: 12       # rad/s of the wheels: 0.96 m/s
  max_acceleration: 25   # rad/s²: 2 m/s²
  bodies:
    base: {odometry: diff_drive_controller/odom, child_frame: base_link, timeout: 0.3}
