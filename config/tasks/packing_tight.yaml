# As many boxes as will go into one small room. The nearest places block its door.
model: ../../models/packing_tight.xml
boxes: box*
reward: exponential   # it favours one more box over a short path
planner: {name: voot, omega: 0.3, repeats: 60}   # most placements are dead ends, which takes many visits to tell
