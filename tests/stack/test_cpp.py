"""C++ frames have readable names, this, references and objects."""

import pytest

from tests.corpus import BARE, PLAIN, PRELUDE
from tests.running import chain, run_json, slot
from tests.steps import address, checkpoints, content, ending, entry, frame_of, reported

SHAPES = """
    struct Base { int id = 71; virtual int area() const = 0; };
    struct Shape : Base {
        int width, height;
        Shape(int w, int h) : width(w), height(h) {}
        int area() const override { getpid(); return width * height; }
    };
    namespace geometry {
        void measure(const Base &base, int &total) { total += base.area(); }
    }
    template <typename T> T twice(T value) { return value + value; }
    int main() {
        Shape shape(13, 17);
        int sum = 5;
        SHOW(shape);
        SHOW(sum);
        REPORT("size", sizeof shape);
        geometry::measure(shape, sum);
        return twice(sum) != 452;
    }
"""


@pytest.fixture(params=["g++", "clang++"])
def shapes(request, build, bits):
    return run_json(build(PRELUDE + SHAPES, bits, *PLAIN, cc=request.param, name="program.cpp"))


def test_names_are_demangled_and_qualified(shapes):
    assert [chain(step) for step in checkpoints(shapes)] == [["main", "geometry::measure", "Shape::area"]]
    assert chain(entry(shapes, "Base::Base")) == ["main", "Shape::Shape", "Base::Base"]
    assert shapes.within("twice<int>")


def test_this_points_at_the_object(shapes):
    this = slot(frame_of(checkpoints(shapes)[0], "Shape::area"), "this")
    assert (this["kind"], content(this)) == ("parameter", reported(shapes)["shape"])
    assert "shape" in this["points_to"]


def test_a_reference_points_at_its_variable(shapes):
    total = slot(frame_of(checkpoints(shapes)[0], "geometry::measure"), "total")
    assert content(total) == reported(shapes)["sum"]
    assert "sum" in total["points_to"]


def test_an_object_shows_its_own_and_its_inherited_members(shapes):
    shape, truth = slot(frame_of(checkpoints(shapes)[0], "main"), "shape"), reported(shapes)
    assert (address(shape), shape["size"]) == (truth["shape"], truth["size"])
    assert all(word in shape["value"] for word in ("id", "71", "width", "13", "height", "17"))


def test_symbols_alone_are_demangled_too(build, bits):
    run = run_json(build(PRELUDE + SHAPES, bits, *BARE, cc="g++", name="program.cpp"))
    assert [chain(step) for step in checkpoints(run)] == [["main", "geometry::measure", "Shape::area"]]


def test_a_method_can_be_named_after_from(traced):
    run = traced(PRELUDE + SHAPES, "--from", "Shape::area", name="program.cpp")
    assert chain(run.steps[0]) == ["main", "geometry::measure", "Shape::area"]


def test_source_that_uses_the_standard_library_is_linked_with_it(traced):
    run = traced('#include <iostream>\nint main() { std::cout << "hi " << 42 << "\\n"; }', name="program.cc")
    assert (run.output(), ending(run)) == (b"hi 42\n", ("exit", 0))


def test_a_cold_part_keeps_its_own_name_and_a_throw_does_not_return(traced):
    program = """
        struct Guard { ~Guard() { getpid(); } };
        KEEP void deep(int n) { Guard guard; if (n == 1) throw n; }
        int main(int count, char **) { try { deep(count); } catch (int) {} }
    """
    run = traced(PRELUDE + program, "--cflags=-O2", name="program.cpp")
    (throw,) = [step["explanation"] for step in run.steps if step["library_call"] == "__cxa_throw"]
    assert "does not return but resumes at deep" in throw
    assert any("deep.cold" in step["explanation"] for step in run.within("deep"))


def test_a_virtual_base_is_not_left_out_in_silence(traced):
    program = "struct A { int a = 1; }; struct B : virtual A { int b = 2; }; int main() { B it; getpid(); }"
    (step,) = checkpoints(traced(PRELUDE + program, name="program.cpp"))
    assert slot(step["frames"][0], "it")["value"].endswith("b = 2, …}")
