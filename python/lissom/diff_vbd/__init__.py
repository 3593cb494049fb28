"""diff-vbd's functions and classes, on Lissom's solver. The package offers them at its top level too."""
