# Fuzzers of the parsers that are Stowage's own.
