"""The suite: one module for each area, to be read as a specification."""
