"""The hooks of a problem that is written in Python."""

import ctypes
import functools
import random
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from . import _native
from ._api import Problem
from ._arrays import HOST, Array, Layout, leaves, mapped
from ._errors import Misuse, Wrong, is_out_of_memory, summary
from ._frameworks import check_device, imported, use_all
from ._huge_inputs import make_inputs
from ._native import address_of, harness
from ._point import Point, Slot, call, pick_results, widened
from ._second_inputs import halve, other_seeds, rotate_rows, shrink_unevenly

NOT_A_NUMBER = b"\xff" * 8
SAMPLE_BYTES = 4096


def write_to_host(address: int, layout: Layout, array: Array) -> None:
    layout.framework.copy(layout.at(address, HOST), array)


def companion_layout(slot: Slot, is_exact: bool) -> Layout:
    """As the harness keeps an output's expected values."""
    layout = replace(slot.layout.dense(), requires_grad=False)
    if is_exact or layout.dtype.startswith("complex"):
        return layout
    size = 8 if layout.itemsize == 8 else 4
    return replace(layout, dtype=f"float{8 * size}", itemsize=size)


class ProblemHooks:
    def __init__(self, problem: Problem) -> None:
        if problem._reference is None:
            raise Misuse(f"the problem {problem.name} needs a {problem.name}.reference(...)")
        self.problem = problem
        self.reference_function = problem._reference
        self.points: dict[tuple[object, ...], Point] = {}
        # The inputs that laid the last point out, until the harness has room for them.
        self.waiting: tuple[Point, dict[str, Array]] | None = None

    def axes_of(self, case: int) -> dict[str, Any]:
        values = _native.values_of(case, self.problem._axes)
        return {axis.name: values[axis.name] for axis in self.problem._axes}

    def key_of(self, case: int) -> tuple[object, ...]:
        return tuple(list(_native.values_of(case, []).values())[: len(self.problem._axes)])

    def point_of(self, case: int) -> Point:
        return self.points[self.key_of(case)]

    def draw(self, case: int, seed: int) -> tuple[Point, dict[str, Array]]:
        def make() -> Any:
            random.seed(seed)
            for framework in imported():
                framework.seed(seed)
            return self.problem(**self.axes_of(case))

        point = Point(seed)
        return point, point.take_arguments(make_inputs(make), self.reference_function)

    def lay_out(self, case: int) -> Point:
        """Only running the reference tells what it returns."""
        card = harness.card()
        self.waiting = None
        point, arrays = self.draw(case, harness.seed(case))
        for slot in point.slots:
            check_device(slot.layout.framework, card)

        def copy_of(slot: Slot) -> Array:
            framework = slot.layout.framework
            staged = framework.allocate(slot.layout.size, card)
            if slot.layout.size:
                framework.store(arrays[slot.name], *framework.place_of(staged))
            return slot.layout.view(staged)

        arguments, copies = point.bind(copy_of)
        written = [copies[slot.name] for slot in point.slots if slot.is_written]
        point.take_results(call(self.reference_function, arguments), written)
        outputs = [slot.name for slot in point.slots if slot.is_written]
        for path, _ in leaves(self.problem._tolerances):
            if path[1:] and path[1] not in outputs:
                raise Misuse(f"a bound names {path[1]}, and the outputs are {', '.join(outputs)}")
        self.waiting = point, arrays
        return point

    def describe(self, case: int) -> None:
        if self.key_of(case) not in self.points:
            self.points[self.key_of(case)] = self.lay_out(case)
        point, axes = self.point_of(case), self.axes_of(case)
        for slot in point.inputs:
            dims = slot.dims(slot.layout, axes)
            _native.declare(case, _native.INPUT, slot.input_name, slot.stored_type[0], dims)
        for slot in point.outputs:
            dims = slot.dims(slot.layout.dense(), axes)
            _native.declare(case, _native.OUTPUT, slot.name, slot.stored_type[0], dims)
            if not self.problem._check:
                is_stated = self.tolerance_of(slot) is not None
                reads_floats = not all(each.is_exact for each in point.inputs)
                harness.expect(case, slot.name, self.is_exact(slot), is_stated, reads_floats)
        for slot in point.slots:
            if slot.may_be_view and not slot.layout.is_empty:
                harness.allow_views(case, slot.name)
        if self.problem._work:
            harness.set_work(case, *map(float, self.problem._work(**axes)))

    def tolerance_of(self, slot: Slot) -> tuple[float, float] | None:
        atol, rtol = (
            each.get(slot.name) if isinstance(each, dict) else each
            for each in self.problem._tolerances
        )
        return None if atol is None and rtol is None else (atol or 0, rtol or 0)

    def is_exact(self, slot: Slot) -> bool:
        """A stated bound holds for integers too, if the harness knows their type."""
        is_counted = slot.layout.dtype in ("int8", "uint8", "int32", "int64")
        return slot.is_exact and not (is_counted and any(self.tolerance_of(slot) or ()))

    def store_inputs(self, case: int, arrays: dict[str, Array]) -> bytes:
        """Gives a sample of them."""
        sample = b""
        for slot in self.point_of(case).inputs:
            address = address_of(case, slot.input_name)
            slot.layout.framework.store(arrays[slot.name], address, HOST)
            sample += ctypes.string_at(address, min(slot.layout.size, SAMPLE_BYTES))
        return sample

    def store_first_inputs(self, case: int) -> None:
        point = self.point_of(case)
        waiting, self.waiting = self.waiting, None
        drawn, arrays = waiting if waiting and waiting[0] is point else self.draw(case, point.seed)
        if any(slot not in point.slots for slot in drawn.slots):
            raise Misuse(
                "the inputs' shapes differ under one seed; draw them from a global generator"
            )
        point.sample = self.store_inputs(case, arrays)

    def check_results(self, case: int) -> None:
        """Their shapes may depend on the inputs' values."""
        if results := self.point_of(case).results:
            pick_results(call(self.reference_function, self.load_arguments(case)[0]), results)

    def draw_second_inputs(self, case: int) -> bool:
        point, seed = self.point_of(case), harness.seed(case)
        with other_seeds(seed, self.problem._generate):
            drawn, arrays = self.draw(case, seed)
        return drawn.is_like(point) and self.store_inputs(case, arrays) != point.sample

    def alter_first_inputs(self, alter: Callable[[dict[Slot, int]], bool], case: int) -> bool:
        self.store_first_inputs(case)
        return alter(
            {slot: address_of(case, slot.input_name) for slot in self.point_of(case).inputs}
        )

    def generate(self, case: int) -> None:
        """The harness asks for a second set of inputs, which must fit where the first lie. It gets
        the first that the reference takes."""
        point = self.point_of(case)
        has_floats = not all(slot.is_exact for slot in point.inputs)
        alterations = [shrink_unevenly, halve] if has_floats else [rotate_rows]
        ways: list[Callable[[int], bool]] = [self.draw_second_inputs]
        ways += [functools.partial(self.alter_first_inputs, each) for each in alterations]
        is_second = point.inputs and harness.seed(case) != point.seed
        for way in ways if is_second else []:
            try:
                if way(case):
                    self.check_results(case)
                    return
            except Exception as error:
                if is_out_of_memory(error):
                    raise
        self.store_first_inputs(case)
        if is_second and len(point.sample) >= SAMPLE_BYTES and any(point.sample):
            harness.notice(
                f"{self.problem.name}: its inputs could not be changed, so a stale result was not "
                "looked for; draw them at random"
            )

    def load_arguments(self, case: int) -> tuple[Any, dict[str, Array]]:
        card = harness.card()

        def load(slot: Slot) -> Array:
            framework = slot.layout.framework
            if slot.is_read and slot.layout.size:
                return framework.load(address_of(case, slot.input_name), slot.layout, card)
            array = slot.layout.view(framework.allocate(slot.layout.size, card))
            framework.fill_bits(array, NOT_A_NUMBER)
            return array

        return self.point_of(case).bind(load)

    def run_reference(self, case: int, companion: str, is_wide: bool) -> None:
        point = self.point_of(case)
        arguments, arrays = self.load_arguments(case)
        if is_wide:
            arrays = {name: widened(array) for name, array in arrays.items()}
            arguments = mapped(
                point.arguments,
                lambda leaf: arrays[leaf.name] if isinstance(leaf, Slot) else widened(leaf),
            )
        returned = call(self.reference_function, arguments)
        try:
            arrays |= pick_results(returned, point.results)
        except Wrong as error:
            raise Misuse(f"the reference's results vary with its inputs: {error}") from None
        for slot in point.outputs:
            layout = companion_layout(slot, self.is_exact(slot))
            write_to_host(address_of(case, f"{slot.name}.{companion}"), layout, arrays[slot.name])

    def reference_all(self, case: int) -> None:
        """The bound comes from the difference between two runs; see harness/worker/bound.h."""
        try:
            self.run_reference(case, "expected", is_wide=True)
        except Exception as error:
            why = "for want of memory" if is_out_of_memory(error) else f"({summary(error)})"
            harness.notice(
                f"{self.problem.name}: its reference is taken as it is; fp64 fails {why}"
            )
            is_wide = False
        else:
            is_wide = True
        if not is_wide:
            self.run_reference(case, "expected", is_wide=False)
        self.run_reference(case, "bound", is_wide=False)
        for slot in self.point_of(case).outputs:
            if not self.is_exact(slot):
                tolerance = self.tolerance_of(slot)
                harness.bound(case, slot.name, tolerance is not None, *(tolerance or (0, 0)))

    def check(self, case: int) -> None:
        assert self.problem._check
        outputs = [
            slot.layout.framework.load(
                address_of(case, slot.name), slot.layout.dense(), harness.card()
            )
            for slot in self.point_of(case).outputs
        ]
        arguments, _ = self.load_arguments(case)
        got = outputs[0] if len(outputs) == 1 else tuple(outputs)
        try:
            answer = call(functools.partial(self.problem._check, got), arguments)
        except AssertionError as error:
            raise Wrong(f"its check fails: {summary(error)}") from None
        if answer is not None and not answer:
            raise Wrong("its check returns False")

    def run(self, hook: str, case: int) -> None:
        card = harness.card()
        use_all(card, None)
        getattr(self, hook)(case)
        for framework in imported():
            framework.release(card, keeps_memory=harness.uses_graph())
