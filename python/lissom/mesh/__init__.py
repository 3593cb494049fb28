"""`lissom mesh`: fills surfaces with tets through fTetWild, and builds asset libraries."""
