"""One folder for each study. `registry` lists them."""
