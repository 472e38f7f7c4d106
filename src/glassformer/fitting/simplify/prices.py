"""What a bin, a term and a pair's cell must take off the deviance to earn their rows.

Prices are in units of noise, so 4 is about what a test at 5% would ask. The model has shrunk its
noise already, and much of a small table's signal lies in pieces that would each fail such a test.
So a piece may also earn its place by its share of the signal.
"""

from dataclasses import dataclass

_SURE_BIN, _SURE_TERM = 4.0, 8.0
_LEAST = 0.15
_BIN_IN_TERM = 0.015
_BIN_IN_SIGNAL, _TERM_IN_SIGNAL, _HIGHEST_IN_SIGNAL = 0.0002, 0.004, 0.003


@dataclass(frozen=True)
class Prices:
    signal: float
    """What the model takes off the deviance."""
    of_row: float
    """The least that any row costs."""

    @classmethod
    def of(cls, signal: float) -> "Prices":
        return cls(signal, max(_LEAST, _BIN_IN_SIGNAL * signal))

    def of_bin(self, term_signal: float) -> float:
        return max(self.of_row, min(_SURE_BIN, _BIN_IN_TERM * term_signal))

    def of_term(self, n_bins: int) -> float:
        return max(self.of_row * n_bins, min(_SURE_TERM, _TERM_IN_SIGNAL * self.signal))

    @property
    def of_cell(self) -> float:
        """A two-way table is harder to read than a main."""
        return max(2 * self.of_row, min(_SURE_BIN, _TERM_IN_SIGNAL * self.signal) / 2)

    @property
    def highest(self) -> float:
        """A row that is worth more stays, however long the card."""
        return _HIGHEST_IN_SIGNAL * self.signal
