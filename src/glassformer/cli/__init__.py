"""The command line. Commands import what they need when they run, so that --help is quick."""

from glassformer.cli.running import main

__all__ = ["main"]
