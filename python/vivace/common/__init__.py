"""What single and batch queries share, under the module names of Perfetto's client."""
