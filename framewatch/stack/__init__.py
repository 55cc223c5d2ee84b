"""A trace at one step, as frames and slots. Everything here is a pure function of the recorded facts."""
