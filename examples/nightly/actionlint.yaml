# Copy this to .github/, so that actionlint knows the labels of your runners.
self-hosted-runner:
  labels: [gpu, xpu]
