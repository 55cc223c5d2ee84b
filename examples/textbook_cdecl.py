"""The textbook's picture of cdecl_sum.c, held against the real program: python textbook_cdecl.py [BITS]"""

import sys

import framewatch

WORD = 4


class Machine:
    """Push the arguments right to left, call, push ebp, make the locals. No padding, no registers."""

    def __init__(self):
        self.sp, self.bp, self.frames, self.events = 0x1000, 0, [], []

    def push(self, name, value=None):
        self.sp -= WORD
        self.frames[-1]["slots"].append({"name": name, "address": self.sp, "size": WORD, "value": value})

    def call(self, function, arguments, local_names):
        self.frames.append({"function": function, "slots": []})
        for name, value in reversed(arguments.items()):
            self.push(name, value)
        self.push("ret")
        self.push("sfp", self.bp)
        self.bp = self.sp
        for name in local_names:
            self.push(name)
        self.report(event="call")

    def slot(self, name):
        return next(slot for slot in self.frames[-1]["slots"] if slot["name"] == name)

    def leave(self, value):
        self.report(event="return", value=value)
        self.bp = self.slot("sfp")["value"]
        self.sp += WORD * len(self.frames.pop()["slots"])
        return value

    def report(self, **event):
        frames = [{**frame, "slots": [dict(slot) for slot in frame["slots"]]} for frame in self.frames]
        self.events.append({**event, "sp": self.sp, "bp": self.bp, "frames": frames})


def cdecl_sum(machine):
    machine.call("main", {}, ["test"])
    machine.call("SUM", {"a": 1, "b": 2}, ["c"])
    machine.slot("c")["value"] = machine.slot("a")["value"] + machine.slot("b")["value"]
    result = machine.leave(machine.slot("c")["value"])
    machine.slot("test")["value"] = result
    machine.leave(0)
    return machine.events


if __name__ == "__main__":
    report = framewatch.check(
        "cdecl_sum", cdecl_sum(Machine()), bits=int(sys.argv[1]) if sys.argv[1:] else 32
    )
    print(report, end="")
    sys.exit(0 if report else 1)
