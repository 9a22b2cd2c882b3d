"""The only code that touches Paddle.

`probes` holds plain functions that drive it. A Script runs them and writes down what it ran, which
is all that a reproduction needs. Importing this package does not import Paddle.
"""
