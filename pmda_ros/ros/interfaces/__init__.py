"""A file for each command interface, with its `Sender` for a planner or guard and its `Receiver` for a simulator."""
