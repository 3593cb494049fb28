"""`lissom mesh`: fills surfaces with tets through fTetWild, and builds asset libraries."""

from lissom.mesh.command import main

__all__ = ["main"]
