"""Disclosure control: what a model may keep of its training rows."""
