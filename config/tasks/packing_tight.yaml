# As many boxes as will go into one small room. The nearest places block its door.
model: ../../models/packing_tight.xml
boxes: box*
planner: voot
