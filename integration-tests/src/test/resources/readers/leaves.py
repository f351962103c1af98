"""Prints rows in one way for every engine: their values, with nested ones flattened."""

from collections.abc import Iterable, Iterator


def leaves(value: object) -> Iterator[object]:
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from leaves(each)
    else:
        yield value


def print_rows(rows: Iterable[object]) -> None:
    for row in sorted((list(leaves(each)) for each in rows), key=lambda values: values[0]):
        print("row:", *row)
