"""Times to an event, with censoring, under proportional hazards."""
