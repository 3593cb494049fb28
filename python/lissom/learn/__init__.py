"""Training and evaluation of the network behind `method: learned`. They need the extra `learn`."""
