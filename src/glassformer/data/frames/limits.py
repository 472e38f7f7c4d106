"""Size limits on input tables. docs/input.md lists these."""

MAX_COLUMNS = 10_000
MAX_CLASSES = 200
MAX_LEVELS = 200_000  # distinct values in one column, before the rare ones are pooled
MAX_OWN_LEVELS = 20_000  # that keep an effect of their own
MAX_CELL_LENGTH = 100_000  # characters
MAX_LINE_BYTES = 64 * 2**20  # in a file that is read in chunks

# For a file that is read whole.
MAX_FILE_BYTES = 2 * 2**30  # after decompression
MAX_CELLS = 500_000_000  # rows times columns, in a file
