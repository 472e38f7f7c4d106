"""The engine: one penalised GAM, whose posterior gives the tables, bands, edf and tests."""
