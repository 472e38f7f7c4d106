"""The command line's app, with its commands registered."""

from cyclopts import App, Parameter

from glassformer.cli.card import card
from glassformer.cli.compare import compare
from glassformer.cli.demo import demo
from glassformer.cli.effect import effect
from glassformer.cli.evaluate import evaluate
from glassformer.cli.export import export
from glassformer.cli.fit import fit
from glassformer.cli.history import history
from glassformer.cli.incidence import incidence
from glassformer.cli.monitor import monitor
from glassformer.cli.predict import predict
from glassformer.cli.pretrain import pretrain
from glassformer.cli.refit import rebalance, refit
from glassformer.cli.report import report
from glassformer.cli.simplify import simplify
from glassformer.cli.tune import tune

app = App(
    name="glassformer",
    help="Fit glass-box transformers to tables, and read what they learned.",
    help_format="plaintext",
    default_parameter=Parameter(negative=False),
)
app.command(demo, sort_key=1)
app.command(fit, sort_key=2)
app.command(predict, sort_key=3)
app.command(incidence, sort_key=3.05)
app.command(effect, sort_key=3.1)
app.command(evaluate, sort_key=4)
app.command(compare, sort_key=4.1)
app.command(monitor, sort_key=4.2)
app.command(report, sort_key=5)
app.command(export, sort_key=6)
app.command(simplify, sort_key=6.3)
app.command(card, sort_key=6.6)
app.command(refit, sort_key=6.7)
app.command(rebalance, sort_key=6.8)
app.command(history, sort_key=6.9)
app.command(tune, sort_key=7)
app.command(pretrain, sort_key=8)
