"""A program's text, with how to build it and how it ends."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Program:
    text: str
    ending: tuple = ("exit", 0)  # of a run without a tracer
    flags: tuple = ()
    input: bytes = b""
    cpp: bool = False
    repeatable: bool = True  # false where the clock or the scheduler decides which steps there are
