"""Loads the plug-in in a checkout that is not installed."""

pytest_plugins = ["conformance.plugin"]
