"""Must-pass lists, bundles of evidence, and the verifier, which needs no Paddle."""
