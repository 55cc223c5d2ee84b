"""Pick steps, frames and slots out of a run."""


def own_chain(step):
    """The call chain without the frames of libraries and of the kernel."""
    return [frame["function"] for frame in step["frames"] if not frame["library"]]


def entry(run, function):
    return run.within(function)[0]


def frame_of(step, function):
    (found,) = [frame for frame in step["frames"] if frame["function"] == function]
    return found


def library_calls(run, name):
    return [step for step in run.steps if step.get("library_call") == name]


def checkpoints(run):
    """The steps that call getpid, which test programs use to mark a moment."""
    return library_calls(run, "getpid")


def executing(run, text):
    """The steps whose instruction starts with this text."""
    return [
        step for step in run.steps if step["instruction"] and step["instruction"]["text"].startswith(text)
    ]


def named(frame, name):
    return [slot for slot in frame["slots"] if slot["name"] == name]


def values(steps, name):
    """Every value that the innermost frame shows for a variable in these steps."""
    return {slot["value"] for step in steps for slot in named(step["frames"][-1], name)} - {None}


def address(slot):
    return int(slot["address"], 16)


def content(slot):
    return int.from_bytes(bytes.fromhex(slot["bytes"]), "little")


def covering(frame, place):
    """The one slot of a frame that holds this address."""
    in_memory = [slot for slot in frame["slots"] if slot["address"]]
    (found,) = [slot for slot in in_memory if 0 <= place - address(slot) < slot["size"]]
    return found


def reported(run):
    """What the program printed about itself, in lines of a name and a hexadecimal number."""
    return {name: int(number, 16) for name, number in map(str.split, run.output().decode().splitlines())}


def notes(run):
    return " ".join(line["text"] for line in run.lines if line["type"] == "note").lower()


def ending(run):
    """How a run ended, as ("exit", 0) or ("signal", "SIGSEGV")."""
    reason = run.end["reason"]
    return reason, run.end.get("exit_code" if reason == "exit" else "signal")
