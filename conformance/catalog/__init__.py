"""What is tested: ops, dtypes, devices, requirements, releases and known defects."""
