"""Named assertions. Each turns what was drawn into findings, and owns their wording."""
