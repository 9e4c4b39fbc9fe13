# Carry twenty boxes into three rooms, by short paths, without blocking a door. The two large ones stay near it.
model: ../../models/packing.xml
boxes: box*
regions: {box1: entry_room, box2: entry_room}
planner: voot
