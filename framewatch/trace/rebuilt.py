"""Work out from a function's code the pieces of a frame whose building was not watched."""

from itertools import pairwise

from framewatch.binary.function import Function
from framewatch.trace.facts import Piece
from framewatch.trace.state import pieces_above


def pieces_at(function: Function, pc: int, return_slot: int, sp: int | None = None) -> tuple[Piece, ...]:
    """The frame just before the instruction at `pc`. Given the real `sp`, the pieces end exactly there."""
    found, path = function.survey, [pc]
    while path[-1] != function.entry and path[-1] in found.came_from and len(path) <= len(found.came_from):
        path.append(found.came_from[path[-1]])
    pieces: tuple[Piece, ...] = ()
    floor, last, top = return_slot, function.entry, return_slot + function.ceiling
    for last, following in pairwise(reversed(path)):
        place = found.sp_before.get(following)
        if place is None:
            break
        address = found.address(place, return_slot)
        grown = (*pieces, Piece(address, floor - address, last, -1))
        pieces, floor = grown if address < floor else pieces_above(pieces, address), min(address, top)
    if sp is None:
        return pieces
    return (*pieces, Piece(sp, floor - sp, last, -1)) if sp < floor else pieces_above(pieces, sp)
