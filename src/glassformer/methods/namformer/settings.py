"""NAMformer's two parameter objects. They need no torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

from sklearn.base import BaseEstimator

from glassformer.common.arguments import check_choice, check_count, check_flag, check_number
from glassformer.common.errors import InputError
from glassformer.common.pickles import public

Encoding = Literal["ple", "thermometer", "standard"]
Activation = Literal["geglu", "relu", "leaky_relu", "gelu", "selu", "tanh"]
WIDE_TOKENS: dict[str, Any] = {"token_width": None, "periodic": False}


@public
@dataclass(repr=False, kw_only=True)
class Transformer(BaseEstimator):
    """The shape of NAMformer's network.

    Parameters
    ----------
    width : int, default=32
        The size of the CLS token. A multiple of `n_heads`.
    n_layers, n_heads : int, default=2 and 2
        Transformer layers, and attention heads in each.
    head_layers : sequence of int, default=()
        Hidden sizes of the MLP that reads the CLS token. With none it is linear.
    activation : {"geglu", "relu", "leaky_relu", "gelu", "selu", "tanh"}, default="geglu"
        Used in the feed-forward blocks and the head.
    attention_dropout, feedforward_dropout, head_dropout : float, default=0
    encoding : {"ple", "thermometer", "standard"}, default="ple"
        A number is encoded piecewise-linearly between knots, as steps at the knots (the paper's
        "one-hot"), or as its standardised value.
    tree_bins : int, default=24
        Leaves of the one-feature tree on the target whose splits become knots.
    quantile_bins : int, default=32
        Further bins, at quantiles. With 0 the knots are the tree's thresholds, as in the paper.
    summary : bool, default=True
        The CLS token starts with a linear summary of the row's embeddings. Attention alone starts
        as an average, in which an interaction among a few of many features is easily lost.
        With it the token reaches the head unnormalised.
    token_width : int or None, default=8
        The size of each feature's embedding. Only the CLS token then passes through the layers,
        and it attends to the features in the last. With None they are `width` wide and attend
        to each other in every layer, as in the paper, which takes several times as long.
    periodic : bool, default=True
        Some of the bags add waves of random lengths to each number's embedding, with which they
        can draw fine detail in several features at once. The "standard" encoding has none.

    Examples
    --------
    >>> gf.NAMformerRegressor(network=gf.Transformer(width=64, n_heads=4)).network
    Transformer(n_heads=4, width=64)
    """

    width: int = 32
    n_layers: int = 2
    n_heads: int = 2
    head_layers: Sequence[int] = ()
    activation: Activation = "geglu"
    attention_dropout: float = 0.0
    feedforward_dropout: float = 0.0
    head_dropout: float = 0.0
    encoding: Encoding = "ple"
    tree_bins: int = 24
    quantile_bins: int = 32
    summary: bool = True
    token_width: int | None = 8
    periodic: bool = True

    @classmethod
    def paper(cls) -> "Transformer":
        """The network of the paper's simulation.

        Returns
        -------
        Transformer

        Examples
        --------
        >>> gf.Transformer.paper().encoding
        'thermometer'
        """
        return cls(
            n_layers=4,
            n_heads=2,
            activation="relu",
            attention_dropout=0.3,
            feedforward_dropout=0.3,
            head_dropout=0.3,
            encoding="thermometer",
            tree_bins=150,
            quantile_bins=0,
            summary=False,
            token_width=None,
            periodic=False,
        )


@public
@dataclass(repr=False, kw_only=True)
class Training(BaseEstimator):
    """How each of NAMformer's networks is trained.

    Parameters
    ----------
    optimizer : {"muon", "adamw"}, default="muon"
        Muon trains the transformer's matrices, and leaves the other weights to AdamW.
    learning_rate : float, default=5e-3
        A network with a `token_width` bears longer steps, and takes twice this.
    weight_decay : float, default=0.1
        The shapes' bends and the summary decay up to 30 times as fast, the more so the noisier
        the target, and the less so beyond 40,000 rows.
    batch_size : int or "auto", default="auto"
        "auto" grows with the table, from 32 to 1,024 rows.
    max_epochs : int, default=200
        Before the last epochs, on all rows. Those are a third as many as gave the best weights.
    patience : int, default=5
        Stop after this many epochs without a better validation loss, and keep the best weights.
        A gain counts if it is 0.4% of the geometric mean of that loss and the first, and is
        more than the loss of two held-out rows.
        Epochs of fewer than 30 batches count for less, down to a third, here and in the next.
        Half as many are enough if the loss rises in each, and ends 2% above its best, or up to
        18% where epochs are short.
    decay_patience, decay_factor : int and float, default=3 and 0.5
        Multiply the learning rate by the factor after this many epochs without one.
    averaging_epochs : float, default=2
        The weights are averaged over about this many epochs of at least 30 batches. 0 turns that
        off.
    validation_fraction : float, default=0.2
        The share of rows that each network holds out, until its last epochs.
    feature_dropout : float, default=0.1
        The chance of dropping each shape head, and the transformer's output. It is used only
        with `identify="dropout"`.
    max_rows : int, default=200_000
        The networks see no more rows than this, and the tables see them all. There is no limit
        with `groups`, `random`, `time`, survival or `identify="dropout"`.

    Examples
    --------
    >>> gf.NAMformerRegressor(training=gf.Training(max_epochs=50)).training
    Training(max_epochs=50)
    """

    optimizer: Literal["muon", "adamw"] = "muon"
    learning_rate: float = 5e-3
    weight_decay: float = 0.1
    batch_size: int | Literal["auto"] = "auto"
    max_epochs: int = 200
    patience: int = 5
    decay_patience: int = 3
    decay_factor: float = 0.5
    averaging_epochs: float = 2.0
    validation_fraction: float = 0.2
    feature_dropout: float = 0.1
    max_rows: int = 200_000

    @classmethod
    def paper(cls) -> "Training":
        """The training of the paper's simulation.

        Returns
        -------
        Training

        Examples
        --------
        >>> gf.Training.paper().optimizer
        'adamw'
        """
        return cls(
            optimizer="adamw",
            learning_rate=1e-3,
            weight_decay=1e-5,
            batch_size=128,
            patience=20,
            decay_patience=10,
            decay_factor=0.1,
            averaging_epochs=0.0,
            validation_fraction=0.3,
        )


def embedding_width(network: Transformer) -> int:
    return network.token_width or network.width


def check_transformer(network: object) -> Transformer:
    if not isinstance(network, Transformer):
        raise InputError(f"`network` must be a Transformer(...), not {network!r}.")
    check_count("width", network.width, 1, 1024)
    check_count("n_layers", network.n_layers, 1, 32)
    check_count("n_heads", network.n_heads, 1)
    if network.width % network.n_heads:
        raise InputError(
            f"`width` ({network.width}) must be a multiple of `n_heads` ({network.n_heads})."
        )
    if not isinstance(network.head_layers, list | tuple) or len(network.head_layers) > 16:
        raise InputError("`head_layers` must be a list of up to 16 sizes, such as [64, 32].")
    for size in network.head_layers:
        check_count("head_layers", size, 1, 4096)
    check_choice("activation", network.activation, get_args(Activation))
    check_choice("encoding", network.encoding, get_args(Encoding))
    for name in ("attention_dropout", "feedforward_dropout", "head_dropout"):
        check_number(name, getattr(network, name), zero=True, below=1)
    for name in ("tree_bins", "quantile_bins"):
        check_count(name, getattr(network, name), 0, 512)
    if network.token_width is not None:
        check_count("token_width", network.token_width, 1, 1024)
    for name in ("summary", "periodic"):
        check_flag(name, getattr(network, name))
    return network


def check_training(training: object) -> Training:
    if not isinstance(training, Training):
        raise InputError(f"`training` must be a Training(...), not {training!r}.")
    check_choice("optimizer", training.optimizer, ("muon", "adamw"))
    check_number("learning_rate", training.learning_rate, zero=False)
    for name in ("weight_decay", "averaging_epochs"):
        check_number(name, getattr(training, name), zero=True)
    if training.batch_size != "auto":
        check_count("batch_size", training.batch_size, 1)
    for name in ("max_epochs", "patience", "decay_patience"):
        check_count(name, getattr(training, name), 1)
    for name in ("decay_factor", "validation_fraction"):
        check_number(name, getattr(training, name), zero=False, below=1)
    check_count("max_rows", training.max_rows, 1000)
    check_number("feature_dropout", training.feature_dropout, zero=True, below=1)
    return training
