"""Each family owns its link, its loss, its valid targets and its intercept-only fit."""
