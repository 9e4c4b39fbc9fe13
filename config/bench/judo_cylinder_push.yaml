# The cost of judo's `cylinder_push`. `pmda bench judo` adds judo's model, horizon and period.
costs:
  place:    {qpos: [slider_cart_x, slider_cart_y], weight: 0.05}
  behind_x: {qpos: slider_x, target: {function: "judo_costs.py:behind", params: [0, 0.25]}, weight: 0.25}
  behind_y: {qpos: slider_y, target: {function: "judo_costs.py:behind", params: [1, 0.25]}, weight: 0.25}
