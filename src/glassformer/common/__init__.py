"""What every package may use: errors, messages, progress, argument checks, seeds and devices."""
