"""From cells to predictions, scores and timings."""
