"""Rating tables and scorecards: a model as a short table of printed figures."""
