# The corrector that Lissom ships. Every key has its default.
