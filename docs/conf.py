"""Sphinx's settings, for `make docs`."""

from glassformer import __version__

project, release = "glassformer", __version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"]
# The source is the project's root, so that links work as they do in the repository.
root_doc = "docs/index"
include_patterns = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "docs/**"]
exclude_patterns = [".*", "build", "docs/api/templates"]
templates_path = ["api/templates"]
html_theme, html_show_copyright = "furo", False
default_role = "literal"
myst_heading_anchors = 4
autosummary_imported_members = True
autodoc_typehints = "none"
napoleon_use_rtype = False


def _skip_borrowed(app, what, name, member, skip, options):
    """scikit-learn documents its own methods."""
    home = getattr(getattr(member, "fget", member), "__module__", None) or ""
    return skip or not home.startswith("glassformer")


def setup(app):
    app.connect("autodoc-skip-member", _skip_borrowed)
