"""Arrays with a line a row, for a table that lies in partitions.

A `RowArray` stands in for a NumPy array. Whatever works row by row is put off, and whatever adds
up over rows is a pass. So the code that fits a table in memory also fits one that is not, and on
plain arrays each function here is a plain call.

Its rows have no order but that of their keys. A position is a rank in that order, so a sample
holds the same rows however the table was split or sorted.
"""

import io
import operator
import pickle
import sys
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial, wraps
from typing import Any, ParamSpec, TypeVar

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from glassformer.partitions.ranks import AllBut, merged_places, runs_between
from glassformer.partitions.runner import Combine, Results, Runner, Stored

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Call = Callable[[], Any]

NUMPY_FUNCTIONS: dict[Callable[..., Any], Callable[..., Any]] = {}
"""What stands in for each NumPy function that a `RowArray` takes."""


def add(first: Any, second: Any) -> Any:
    """Tuples add up part by part, and lists end to end."""
    if isinstance(first, tuple):
        return tuple(map(add, first, second))
    return None if first is None else first + second


def partitions_of(*things: Any) -> "Partitions | None":
    """None if they are all in memory. Whatever holds row arrays has a `partitions` of its own."""
    for thing in things:
        if (found := getattr(thing, "partitions", None)) is not None:
            return found
        if type(thing) in (tuple, list) and (found := partitions_of(*thing)) is not None:
            return found
    return None


def by_row(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """For a function that gives a line a row, or a tuple of such arrays, from that row alone."""

    @wraps(function)
    def put_off(*given: Any, **named: Any) -> Any:
        if (partitions := partitions_of(*given, *named.values())) is None:
            return function(*given, **named)
        call = partial(_by_name(put_off, function), *given, **named)
        return _arrays_from(partitions, call, _Plan(call, on_heads=True).on_heads())

    return put_off


def summed(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """For a function whose result on some rows is the sum of its results on any parts of them."""

    @wraps(function)
    def in_a_pass(*given: Any, **named: Any) -> Any:
        if (partitions := partitions_of(*given, *named.values())) is None:
            return function(*given, **named)
        return partitions.total(partial(_by_name(in_a_pass, function), *given, **named))

    return in_a_pass


def by_block(function: Callable[..., Result], *given: Any) -> list[Result]:
    """Its result on each block of the rows. Rows in memory are one block."""
    return summed(_listed)(function, *given)


def kept(*arrays: Any) -> Any:
    """The same array, or tuple of them, worked out once and stored, for use in several passes."""
    found = kept_and_summed(_and_nothing, *arrays)[0]
    return found if len(arrays) > 1 else found[0]


def kept_and_summed(function: Callable[..., tuple[tuple, Any]], *given: Any) -> tuple[tuple, Any]:
    """For a function that gives some arrays with a line a row, and a total, in one pass."""
    if (partitions := partitions_of(*given)) is None:
        return function(*given)
    return partitions.keep(partial(function, *given))


def collected(array: Any) -> np.ndarray:
    """In memory, in the order that the rows came in. It is for a few rows."""
    return np.concatenate(by_block(np.copy, array)) if len(array) else _head_of(array)[:0]


def positions_of(array: Any) -> Any:
    """A number for each row. They rise in the order that `collected` gives."""
    return array.partitions.positions if isinstance(array, RowArray) else np.arange(len(array))


def remembered(array: Any, key: Any, work: Callable[[], Result]) -> Result:
    """The result of some work on an array. A row array never changes, so it is asked only once."""
    if not isinstance(array, RowArray):
        return work()
    if key not in array.known:
        array.known[key] = work()
    return array.known[key]


def side_by_side(columns: Sequence[Any]) -> Any:
    """(rows, columns), stored a column at a time, so that reading one costs only that one."""
    found: Any = by_row(_stacked)(list(columns))
    if isinstance(found, RowArray):
        found.columns = tuple(columns)
    return found


def with_column(values: Any, position: int, column: Any) -> Any:
    """An array in memory is changed in place."""
    if isinstance(values, RowArray):
        return side_by_side([column if j == position else x for j, x in enumerate(values.T)])
    values[:, position] = column
    return values


def taken(arrays: Sequence[Any], rows: Any) -> list[Any]:
    """These rows of each array, in one pass."""
    partitions = partitions_of(arrays)
    if partitions is None or isinstance(rows, RowArray | AllBut):
        return [each[rows] for each in arrays]
    ranks = np.arange(*rows.indices(partitions.n_rows)) if isinstance(rows, slice) else rows
    return partitions.gather(arrays, partitions.places(np.asarray(ranks)))


def all_but(array: Any, rows: np.ndarray) -> Any:
    """The positions of its other rows. The given ones are in order."""
    if isinstance(array, RowArray):
        return AllBut(len(array), rows)
    return np.delete(np.arange(len(array)), rows)


def added_at(array: Any, rows: np.ndarray | slice, amounts: np.ndarray) -> Any:
    """A copy, with these amounts added to some rows."""
    if (partitions := partitions_of(array)) is not None:
        ranks = np.arange(*rows.indices(len(array))) if isinstance(rows, slice) else rows
        order = (places := partitions.places(ranks)).argsort()
        return by_row(_added)(array, partitions.positions, places[order], amounts[order])
    array = array.copy()
    array[rows] += amounts
    return array


@by_row
def looked_up(table: np.ndarray, entry: np.ndarray) -> np.ndarray:
    return table[entry]


class Partitions:
    """Some rows, in partitions of a few blocks. A task takes a partition, a block at a time."""

    keys: Any
    """Hashes of the rows, which set their order."""

    def __init__(self, runner: Runner, sizes: Sequence[Sequence[int]]) -> None:
        self.runner, self.n_rows, self.blocks = runner, 0, list[_Blocks]()
        for own in sizes:
            ends = (self.n_rows + np.cumsum([0, *own], dtype=int)).tolist()
            self.blocks.append(_Blocks(tuple(map(range, ends, ends[1:]))))
            self.n_rows = ends[-1]
        self._ranks = self._places = np.empty(0, np.int64)
        self._lock = threading.Lock()

    @property
    def positions(self) -> Any:
        """Where each row is stored. A block's are consecutive."""
        return RowArray(self, np.arange(2), leaf=(self.blocks, 0))

    def arrays(self, stored: list[Any], heads: Iterable[np.ndarray]) -> tuple[Any, ...]:
        return tuple(RowArray(self, x, leaf=(stored, k)) for k, x in enumerate(heads))

    def total(self, call: Call, combine: Combine = add) -> Any:
        return self.runner.run(*self._pass(partial(_nothing_and, call)), combine)

    def keep(self, call: Call) -> tuple[tuple["RowArray", ...], Any]:
        stored, total = self.runner.keep(*self._pass(call), add)
        return self.arrays(stored, _Plan(call, on_heads=True).on_heads()[0]), total

    def where(self, mask: "RowArray") -> "Partitions":
        counts = iter(by_block(np.count_nonzero, mask))
        sizes = [[int(next(counts)) if x else 0 for x in own.spans] for own in self.blocks]
        found = Partitions(self.runner, sizes)
        if hasattr(self, "keys"):
            found.keys = self.keys.among(found, mask)
        return found

    def places(self, ranks: np.ndarray) -> np.ndarray:
        """The `positions` of the rows of these ranks."""
        with self._lock:
            if len(new := np.setdiff1d(ranks, self._ranks)):
                keys, positions = self._sorted
                runs = partial(by_block, runs_between, keys, self.positions)
                [found] = self.gather([positions], merged_places(new, self.n_rows, runs))
                order = (known := np.append(self._ranks, new)).argsort()
                self._ranks, self._places = known[order], np.append(self._places, found)[order]
            return self._places[self._ranks.searchsorted(ranks)]

    def gather(self, arrays: Sequence["RowArray"], places: np.ndarray) -> list[np.ndarray]:
        columns = [each.columns or (each,) for each in arrays]
        order = places.argsort()
        flat = [column for own in columns for column in own]
        parts = by_block(_rows_at, flat, self.positions, places[order])
        back = order.argsort()
        found = (np.concatenate(each)[back] for each in zip(*parts, strict=True))
        return [
            _stacked([next(found) for _ in x.columns]) if x.columns else next(found) for x in arrays
        ]

    @cached_property
    def _sorted(self) -> tuple["RowArray", "RowArray"]:
        """Each block's keys in order, and where their rows are."""
        return kept(*by_row(_in_order)(self.keys, self.positions))

    def _pass(self, call: Call) -> tuple[Callable[..., Results], list[tuple]]:
        plan = _Plan(call)
        inputs = list(zip(self.blocks, *plan.stores, strict=True))
        return partial(_on_blocks, plan.pickled), inputs


@dataclass(eq=False, repr=False)
class RowArray(NDArrayOperatorsMixin):
    """It is either stored, or a call on others. It never changes."""

    partitions: Partitions
    head: np.ndarray
    """Two rows like its own, from which each result's shape and type follow."""
    call: Call | None = None
    leaf: tuple[list[Any], int] | None = None
    """What each partition stored, and this array's position there."""
    columns: tuple["RowArray", ...] = ()
    known: dict[Any, Any] = field(default_factory=dict)

    __hash__ = object.__hash__
    __iadd__, __isub__ = NDArrayOperatorsMixin.__add__, NDArrayOperatorsMixin.__sub__
    __imul__, __itruediv__ = NDArrayOperatorsMixin.__mul__, NDArrayOperatorsMixin.__truediv__
    __iand__, __ior__ = NDArrayOperatorsMixin.__and__, NDArrayOperatorsMixin.__or__

    def __len__(self) -> int:
        return self.partitions.n_rows

    def __array__(self, *_: Any, **__: Any) -> np.ndarray:
        raise TypeError("The rows lie in partitions, and may not fit in one array.")

    __bool__ = __iter__ = __array__

    def __reduce__(self) -> Any:
        """Unpickling it within a pass works it out, once however often it is used."""
        return operator.call, (self.call,)

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self), *self.head.shape[1:]

    @property
    def ndim(self) -> int:
        return self.head.ndim

    @property
    def T(self) -> tuple["RowArray", ...]:
        """Its columns."""
        return self.columns or tuple(self[:, j] for j in range(self.shape[1]))

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, AllBut):
            key = self._mask_of(key)
        if isinstance(key, RowArray):
            return self.among(remembered(key, "rows", partial(self.partitions.where, key)), key)
        if not isinstance(key, tuple):
            return taken([self], key)[0]
        if not (isinstance(key[0], slice) and key[0] == slice(None)):
            return self[:, key[1]][key[0]]
        if not self.columns or key[1] is None:
            return self._elementwise(operator.getitem, self, key)
        chosen = np.arange(len(self.columns))[key[1:]]
        return (
            side_by_side([self.columns[j] for j in chosen]) if chosen.ndim else self.columns[chosen]
        )

    def among(self, rows: Partitions, mask: "RowArray") -> "RowArray":
        if self.columns:
            return side_by_side([each.among(rows, mask) for each in self.columns])
        return RowArray(rows, self.head, partial(operator.getitem, self, mask))

    def __array_ufunc__(self, ufunc: Any, method: str, *given: Any, **named: Any) -> Any:
        if method != "__call__" or "out" in named:
            return NotImplemented
        if ufunc is np.matmul and given[0].ndim == 1:
            return summed(operator.matmul)(*given)
        return self._elementwise(ufunc, *given, **named)

    def __array_function__(self, function: Any, _: Any, given: Any, named: Any) -> Any:
        if function not in NUMPY_FUNCTIONS:
            return NotImplemented
        return NUMPY_FUNCTIONS[function](*given, **named)

    def __getattr__(self, name: str) -> Any:
        """NumPy's methods."""
        if name in ("astype", "clip", "round", "reshape"):
            return lambda *given, **named: self._elementwise(
                operator.methodcaller(name, *given, **named), self
            )
        if name in _REDUCTIONS:
            return lambda axis=None, **named: self._reduced(name, axis, **named)
        raise AttributeError(name)

    def mean(self, axis: int | None = None, **named: Any) -> Any:
        return self.sum(axis, **named) / (np.prod(self.shape) if axis is None else self.shape[axis])

    def _reduced(self, name: str, axis: int | None, **named: Any) -> Any:
        method = operator.methodcaller(name, axis=axis, **named)
        if axis:
            return self._elementwise(method, self)
        if not len(self):
            return method(self.head[:0])
        total = partial(self.partitions.total, partial(method, self), _REDUCTIONS[name])
        return remembered(self, (name, axis, *named.items()), total).copy()

    def _mask_of(self, rows: AllBut) -> "RowArray":
        if rows.mask is None:
            ones = np.ones_like(self.partitions.positions, np.int8)
            rows.mask = added_at(ones, rows.others, -np.ones(len(rows.others), np.int8)) > 0
        return rows.mask

    def _elementwise(self, function: Callable[..., Any], *given: Any, **named: Any) -> Any:
        if any(isinstance(x, RowArray) and x.partitions is not self.partitions for x in given):
            raise ValueError("These arrays are of different rows.")
        with np.errstate(all="ignore"):
            head = function(*map(_head_of, given), **named)
        return _arrays_from(self.partitions, partial(function, *given, **named), head)


_REDUCTIONS = {
    "sum": np.add,
    "max": np.maximum,
    "min": np.minimum,
    "any": np.logical_or,
    "all": np.logical_and,
}


@dataclass(frozen=True)
class _Blocks:
    """The positions of one partition's rows."""

    spans: tuple[range, ...]

    def array(self, block: int, _: int) -> np.ndarray:
        return np.arange(self.spans[block].start, self.spans[block].stop)


class _Plan:
    """A pickled call, with a gap for each stored array that it needs, however deep that lies."""

    def __init__(self, call: Call, on_heads: bool = False) -> None:
        import cloudpickle

        self.stores, self._heads = list[list[Any]](), list[np.ndarray]()
        self._numbers: dict[int, int] = {}
        name_gap = self._head_number if on_heads else self._leaf_number

        class Pickler(cloudpickle.Pickler):
            def persistent_id(self, thing: Any) -> Any:
                return name_gap(thing) if isinstance(thing, RowArray) else None

        Pickler(file := io.BytesIO()).dump(call)
        self.pickled = file.getvalue()

    def on_heads(self) -> Any:
        with np.errstate(all="ignore"):
            return _filled(self.pickled, self._heads.__getitem__)()

    def _head_number(self, array: RowArray) -> int:
        self._heads.append(array.head)
        return len(self._heads) - 1

    def _leaf_number(self, array: RowArray) -> tuple[int, int] | None:
        if array.leaf is None:
            return None
        store, position = array.leaf
        if id(store) not in self._numbers:
            self._numbers[id(store)] = len(self.stores)
            self.stores.append(store)
        return self._numbers[id(store)], position


def _filled(pickled: bytes, fetch: Callable[[Any], np.ndarray]) -> Call:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, gap: Any) -> np.ndarray:
            return fetch(gap)

    return Unpickler(io.BytesIO(pickled)).load()


def _on_blocks(pickled: bytes, own: _Blocks, *stores: Stored) -> Results:
    for block, span in enumerate(own.spans):
        fetch = partial(_fetch, stores, block)
        yield _filled(pickled, fetch)() if span else ((), None)


def _fetch(stores: Sequence[Stored], block: int, gap: tuple[int, int]) -> np.ndarray:
    return stores[gap[0]].array(block, gap[1])


def _by_name(wrapper: Any, function: Any) -> Any:
    """The one of the two that pickle finds under their name."""
    found: Any = sys.modules.get(getattr(function, "__module__", None) or "")
    for name in getattr(function, "__qualname__", "").split("."):
        found = getattr(found, name, None)
    return wrapper if found is wrapper else function


def _arrays_from(partitions: Partitions, call: Call, head: Any) -> Any:
    whole = RowArray(partitions, head, call)
    if not isinstance(head, tuple):
        return whole
    return tuple(
        RowArray(partitions, x, partial(operator.getitem, whole, k)) for k, x in enumerate(head)
    )


def _head_of(thing: Any) -> Any:
    return thing.head if isinstance(thing, RowArray) else thing


def _listed(function: Callable[..., Result], *given: Any) -> list[Result]:
    return [function(*given)]


def _and_nothing(*arrays: np.ndarray) -> tuple[tuple, None]:
    return arrays, None


def _nothing_and(call: Call) -> tuple[tuple, Any]:
    return (), call()


def _stacked(columns: Sequence[np.ndarray]) -> np.ndarray:
    return np.array(columns).T


def _in_order(keys: np.ndarray, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    order = keys.argsort()
    return keys[order], positions[order]


def _own(positions: np.ndarray, places: np.ndarray) -> slice:
    """Those of the sorted places that lie in a block."""
    return slice(*places.searchsorted([positions[0], positions[-1] + 1]))


def _rows_at(arrays: list[np.ndarray], positions: np.ndarray, places: np.ndarray) -> list:
    rows = places[_own(positions, places)] - positions[0]
    return [each[rows] for each in arrays]


def _added(
    array: np.ndarray, positions: np.ndarray, places: np.ndarray, amounts: np.ndarray
) -> np.ndarray:
    own = _own(positions, places)
    return added_at(array, places[own] - positions[0], amounts[own])
