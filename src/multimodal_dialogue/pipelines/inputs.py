"""Calling a pipeline on one input or many. The inherited way is a DataLoader, which cannot carry lazy streams."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

from numpy import ndarray
from torch import Tensor

from ..parallel import small_in_parallel


def _never(_: Any) -> bool:
    return False


def for_each(
    run: Callable[[Any], Any],
    inputs: Any,
    keys: Collection[str],
    is_one: Callable[[Any], bool] = _never,
    is_small: Callable[[Any], bool] = _never,
) -> Any:
    """One result for one input, a list for a list or tuple, and an iterator for a table or any other iterable.

    Args:
        keys: The columns of a table that are part of an input.
        is_one: Whether a list is a single input.
        is_small: Whether an input of a list may be run beside others. Iterators are never read ahead.
    """

    def wanted(columns: Any) -> Any:
        return [name for name in columns if name in keys] or columns

    if hasattr(inputs, "notna") and hasattr(inputs, "columns"):  # a DataFrame, which iterates over column names
        table = inputs[wanted(inputs.columns)].convert_dtypes().astype(object)
        inputs = table.where(table.notna(), None).to_dict("records")
    elif hasattr(inputs, "notna") and set(inputs.index) & set(keys):  # one of its rows
        return for_each(run, inputs.to_frame().T, keys)[0]
    if isinstance(inputs, list | tuple):
        return run(inputs) if is_one(inputs) else list(small_in_parallel(run, inputs, is_small))
    if columns := getattr(inputs, "column_names", None):
        return map(run, inputs.select_columns(wanted(columns)))
    single = isinstance(inputs, str | bytes | Mapping | ndarray | Tensor) or hasattr(inputs, "read")
    return (
        run(inputs)
        if single or not (isinstance(inputs, Iterable) or hasattr(inputs, "__getitem__"))
        else map(run, inputs)
    )
