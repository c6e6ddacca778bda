"""Where tables come from, how they are checked and stored, and how they are split."""
