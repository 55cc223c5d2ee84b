"""Generate, from a seed, a correct C program that prints the truth about its own frames.

It prints two kinds of line, which `tests.truth` reads:

    V LEVEL NAME ADDRESS SIZE BYTES TEXT     a variable was set; BYTES raw bytes follow the line
    C LEVEL FUNCTION ENTRY BASE SLOT RETURN NAME...     a checkpoint, with the variables that are set

After each checkpoint comes the only instruction that leaves MARK in eax, which ties the line to a step.
A variable's name starts with its function's, so a name in the wrong frame shows.
"""

from dataclasses import dataclass
from random import Random

from tests import c_types
from tests.c_types import INT, INT_POINTER, SCALARS, Type

MARK = 0x5EEDC0DE
ESTIMATED_STEPS = range(600, 1700)

PRELUDE = rf"""#include <stdio.h>

#ifdef __clang__
#define REAL __attribute__((noinline))
#else
#define REAL __attribute__((noinline, noclone))
#endif

/* clang's __builtin_dwarf_cfa forces a frame pointer; under -fms-extensions it has a better builtin. */
#if __has_builtin(_AddressOfReturnAddress)
void *_AddressOfReturnAddress(void);
#define SLOT _AddressOfReturnAddress()
#else
#define SLOT ((void **)__builtin_dwarf_cfa() - 1)
#endif

/* gcc realigns a 32-bit main and reports the copy of its return address. The caller's stack was
   already aligned to 16 bytes, so the real one lies exactly 16 higher. */
#if defined __i386__ && !defined __clang__
#define MAIN_SLOT ((unsigned long)SLOT + 16)
#else
#define MAIN_SLOT SLOT
#endif

#define CHECKPOINT(function, slot, names) do {{ \
    printf("C %d " #function " %lx %lx %lx %lx " names "\n", level, (unsigned long)function, \
           (unsigned long)__executable_start, (unsigned long)(slot), \
           (unsigned long)__builtin_return_address(0)); \
    MARK(); \
}} while (0)
#define MARK() __asm__ volatile("movl ${MARK:#x}, %%eax; xorl %%eax, %%eax" ::: "eax", "cc", "memory")
#define KEEP(variable) __asm__ volatile("" :: "g"(variable))

extern char __executable_start[];
volatile int level;
int global;
"""


@dataclass(frozen=True)
class Variable:
    """One whose address is never taken is free to live in a register."""

    name: str
    type: Type
    addressed: bool


@dataclass(frozen=True)
class Function:
    name: str
    parameters: list[Variable]
    recursive: bool
    text: str
    steps: int


class Body:
    """A function being written: its lines, the variables in scope, and an estimate of its steps."""

    def __init__(self, rng, name, records, callees):
        self.rng, self.name, self.records, self.callees = rng, name, records, callees
        self.lines, self.scope = [], []
        self.depth, self.count, self.steps = 1, 0, 15

    def emit(self, line, steps=0):
        self.lines.append("    " * self.depth + line)
        self.steps += steps

    def variable(self, type_):
        self.count += 1
        return Variable(f"{self.name}_v{self.count}", type_, type_.aggregate or self.rng.random() < 0.7)

    def passable_type(self):
        return self.rng.choice(self.records if self.rng.random() < 0.2 else SCALARS)

    def local_type(self):
        if self.rng.random() < 0.3:
            return self.rng.choice([c_types.array, c_types.string])(self.rng)
        return self.passable_type()

    def value(self, type_):
        integers = [each.name for each in self.scope if each.type is INT and each.addressed]
        if type_ is INT_POINTER and integers:
            return "&" + self.rng.choice(integers)
        return type_.value(self.rng)

    def argument(self, type_):
        alike = [each.name for each in self.scope if each.type is type_]
        if alike and self.rng.random() < 0.5:
            return self.rng.choice(alike)
        return f"({type_.declare('').strip()}){self.value(type_)}"

    def report(self, variable):
        name, type_ = variable.name, variable.type
        size = f"(int)sizeof {name}"
        operands = [f"(unsigned long)&{name}" if variable.addressed else "0UL", size]
        operands += [size if type_.aggregate else "0", *(each.replace("@", name) for each in type_.operands)]
        line = f'printf("V %d {name} %lx %d %d {type_.format}\\n", level, {", ".join(operands)});'
        self.emit(line, 10 + 4 * len(type_.operands))
        if type_.aggregate:
            self.emit(f"fwrite(&{name}, 1, sizeof {name}, stdout);", 9)

    def introduce(self, variable):
        self.scope.append(variable)
        self.report(variable)

    def declare(self, type_):
        variable = self.variable(type_)
        self.emit(f"{type_.declare(variable.name)} = {self.value(type_)};", 3 + 6 * len(type_.operands))
        self.introduce(variable)
        return variable

    def declare_some(self, most):
        return [self.declare(self.local_type()) for _ in range(self.rng.randint(1, most))]

    def checkpoint(self):
        slot = "MAIN_SLOT" if self.name == "main" else "SLOT"
        self.emit(f'CHECKPOINT({self.name}, {slot}, "{" ".join(each.name for each in self.scope)}");', 18)

    def keep(self, variables):
        for variable in variables:
            if not variable.addressed:
                self.emit(f"KEEP({variable.name});", 1)

    def call(self, callee):
        """Variables change only before a checkpoint, so what a caller last printed holds during its calls."""
        target = callee.name
        if self.rng.random() < 0.3:
            type_ = c_types.pointer(f"__typeof__({target}) *volatile @", lambda _: callee.name)
            target = self.declare(type_).name
        self.checkpoint()
        repeats = self.rng.randint(1, 2) if callee.recursive else 0
        self.emit(f"{target}({self.arguments(callee.parameters, repeats)});", callee.steps * (repeats + 1))

    def arguments(self, parameters, countdown):
        values = [self.argument(each.type) for each in parameters]
        self.steps += sum(2 + 4 * len(each.type.operands) for each in parameters)
        return ", ".join([str(countdown), *values[1:]] if countdown else values)

    def block(self):
        outer = len(self.scope)
        self.emit("{")
        self.depth += 1
        self.declare_some(2)
        self.checkpoint()
        if self.depth < 3 and self.rng.random() < 0.3:
            self.block()
        self.keep(self.scope[outer:])
        del self.scope[outer:]
        self.depth -= 1
        self.emit("}")

    def reassign(self, variables):
        scalars = [each for each in variables if not each.type.aggregate]
        if scalars:
            variable = self.rng.choice(scalars)
            self.emit(f"{variable.name} = {self.value(variable.type)};", 4)
            self.report(variable)
            self.checkpoint()

    def statements(self):
        locals_ = self.declare_some(3)
        self.checkpoint()
        for callee in self.callees:
            self.call(callee)
        for _ in range(self.rng.choice([0, 0, 1, 2])):
            self.block()
        if self.rng.random() < 0.5:
            self.reassign(locals_)
        if self.rng.random() < 0.3:
            self.declare_some(1)
            self.checkpoint()

    def finish(self, signature, result):
        """Lowering `level` last also keeps every call from becoming a tail call."""
        self.keep(self.scope)
        self.emit("level--;")
        self.emit(f"return {result};", 5)
        return "\n".join([signature, "{", "    level++;", *self.lines, "}"])


def function(rng, name, records, callees):
    body = Body(rng, name, records, callees)
    recursive = rng.random() < 0.25
    types = [body.passable_type() for _ in range(rng.randint(0, rng.choice([3, 10]) - recursive))]
    parameters = [body.variable(type_) for type_ in [INT] * recursive + types]
    for parameter in parameters:
        body.introduce(parameter)
    body.statements()
    if recursive:
        countdown = parameters[0].name
        body.checkpoint()
        body.emit(f"if ({countdown} > 0) {name}({body.arguments(parameters, countdown + ' - 1')});")
    result = body.passable_type()
    declared = ", ".join(each.type.declare(each.name) for each in parameters) or "void"
    # A pointer into this frame must not outlive it.
    value = f"({result.declare('').strip()}){result.value(rng)}"
    text = body.finish("REAL " + result.declare(f"{name}({declared})"), value)
    return Function(name, parameters, recursive, text, body.steps)


def attempt(rng):
    inner = c_types.struct(rng, "inner")
    records = [inner, c_types.struct(rng, "outer", [inner] * 4), c_types.union(rng, "either")]
    functions, uncalled = [], []
    for number in range(rng.randint(2, 4)):
        callees = [uncalled.pop()] if uncalled and rng.random() < 0.7 else []
        functions.append(function(rng, f"f{number}", records, callees))
        uncalled.append(functions[-1])
    main = Body(rng, "main", records, uncalled)
    main.introduce(Variable("main_argc", INT, True))
    main.introduce(Variable("main_argv", c_types.pointer("char **@", lambda _: "0"), False))
    main.statements()
    definitions = "\n".join(type_.definition for type_ in [c_types.ENUM, *records])
    texts = [each.text for each in functions] + [main.finish("int main(int main_argc, char **main_argv)", 0)]
    return "\n\n".join([PRELUDE + definitions, *texts]) + "\n", main.steps


def generate(seed):
    """The text of this seed's program, which runs for a few hundred to 2,000 instructions."""
    rng = Random(seed)
    while True:
        text, steps = attempt(rng)
        if steps in ESTIMATED_STEPS:
            return text
