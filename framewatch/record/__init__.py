"""Run a target under gdb, and turn what it does into the events of a trace."""
