"""Making any model independent of the orders and names in its table."""
