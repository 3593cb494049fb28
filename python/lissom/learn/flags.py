"""What the two commands' flags share."""

import argparse

from lissom.flags import Parser

__all__ = ["Parser", "count"]


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number of 1 or more, found '{text}'")
    return int(text)
